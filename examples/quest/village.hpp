#pragma once

// A village with two rooms, a pause menu and one dialogue box. The hero's quest runs throughout, and each
// room has a villager whose script runs while the hero is there.

#include <weft/save.hpp>
#include <weft/weft.hpp>

#include <string>
#include <vector>

// The half of a save that is the game's own.
struct World {
    int gold = 120;
    int bottles = 0;
    int loaves = 0;
    int horseshoes = 0;
    bool thief_is_free = false;
    bool is_in_smithy = false;
    bool is_paused = false;
    double gate = 0;   // 1 is open
    double baker = 0;  // along the street
    std::vector<std::string> lines;

    bool operator==(const World&) const = default;
};

// The first release, and a patch that came out after players had saved.
enum class Release { First, Patched };

class Village {
public:
    // Starts a new game or, if `saves` has any, loads one.
    Village(World& world, weft::Scheduler& scheduler, weft::Progresses& saves,
            Release release = Release::First);

    // What the player does before a frame.
    void input(std::size_t frames);

private:
    class Villager;

    void enter_room();
    void say(const std::string& id, const std::string& line);
    void shop();
    void talk();
    void open_gate();
    void quest();
    void bake();
    void forge();

    World& world_;
    weft::Scheduler& scheduler_;
    weft::Progresses& saves_;
    Release release_;
    weft::Mutex dialogue_box_;
    weft::Signal<std::string> menu_;
    weft::Coroutine<> scene_;
    weft::Owner level_;
    weft::BehaviourPtr<weft::Behaviour> villager_;
};
