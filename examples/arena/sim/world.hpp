#pragma once

#include "enemy.hpp"
#include "input.hpp"
#include "player.hpp"

#include <weft/weft.hpp>

#include <random>
#include <string>
#include <vector>

namespace arena {

constexpr double arena_radius = 900;

// A bullet, a shot or a spark. It lives on its coroutine's stack, which shows a copy to the world each frame.
struct Dot {
    Vec at, velocity;
    double radius;
    Color color;
    bool hostile = false;
};

struct Circle {
    Vec at{};
    double radius = 0;
    Color color{};
};

struct Camera {
    Vec at{};
    double zoom = 1;
    Vec shake{};
    double letterbox = 0;
};

struct Dialogue {
    std::string_view speaker{}, text{};
    Color color{};
    std::size_t typed = 0;
};

struct Banner {
    std::string text{};
    Color color{};
    double size = 0;
};

enum class Outcome { Undecided, Won, Lost };

struct Scripts;

// One round of the game. Destroying it stops every script in it, which is all that a restart takes.
struct World {
    World(weft::Scheduler& scheduler, std::uint64_t seed);

    // Starts the story, from its top or from where load() has put it.
    void begin();
    [[nodiscard]] std::string save() const;
    // For a new world. It throws if the text is not a save.
    void load(const std::string& text);
    [[nodiscard]] std::vector<std::string> positions() const;

    // The standard's engines give the same numbers everywhere, and its distributions do not.
    double random(double low, double high) { return low + (high - low) * std::ldexp(dice() >> 11, -53); }
    Vec random_offset(double nearest, double farthest);

    void spawn(Kind kind, Vec at) { enemies.push_back(scheduler.create<Enemy>(*this, kind, at)); }
    [[nodiscard]] Enemy* nearest_enemy(Vec to, double range) const;
    [[nodiscard]] Enemy* nearest_target(Vec to, double range) const;  // The boss counts too.
    [[nodiscard]] bool in_cutscene() const { return !cutscene.is_done(); }

    void fire_bullet(Dot bullet);
    void fire_shot(Vec from, double angle);
    void burst(Vec at, Color color, int sparks);
    void ripple(Vec at, double radius, Color color);

    weft::Scheduler& scheduler;
    std::mt19937_64 dice;
    Input input;
    weft::Event confirmed;

    Camera camera;
    Dialogue dialogue;
    Banner banner;
    Circle ice;
    Circle purge;  // No bullet survives inside it.
    std::vector<Dot> dots;
    std::vector<Circle> ripples;
    int score = 0;
    Outcome outcome = Outcome::Undecided;
    weft::Coroutine<> cutscene;
    std::shared_ptr<Scripts> scripts;

    // Whatever owns coroutines comes last, so that they unwind while the rest is alive.
    weft::BehaviourPtr<Player> player;
    weft::BehaviourPtr<Boss> boss;
    std::vector<weft::BehaviourPtr<Enemy>> enemies;
    weft::Owner bullets, effects, director;
};

// A round from its first cutscene to its outcome.
void tell_story(World& world);

}  // namespace arena
