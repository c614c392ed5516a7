#pragma once

#include "sim/game.hpp"

#include <iosfwd>
#include <map>

namespace arena {

// Looks at the game from outside after each frame, and keeps a hash of all that it saw and counts of what
// happened.
class Observer {
public:
    void look(const Game& game, const Input& input);
    void print(std::ostream& out, const World& world) const;

private:
    struct Sighting {
        Vec at;
        Mood mood;
        bool stunned;
        double time_scale;
    };

    void watch_enemies(const Game& game);
    void watch_enemy(const Enemy& enemy, const Sighting& before, double dt);
    void count(const char* what, bool happened) { counts_[what] += happened ? 1 : 0; }
    void record_peak(const char* what, double value);

    std::map<std::string_view, double> counts_;
    std::uint64_t hash_ = 0;

    // As of the frame before.
    std::map<const Enemy*, Sighting> enemies_;
    std::uint64_t world_hash_ = 0, round_ = 0, frozen_frames_ = 0;
    Menu menu_;
    Vec camera_;
    std::size_t typed_ = 0;
    Outcome outcome_ = Outcome::Undecided;
    bool in_cutscene_ = false;
};

}  // namespace arena
