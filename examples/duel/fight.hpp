#pragma once

// What the fight and its host share. Lengths are in pixels, and times in frames.

#include <array>
#include <cstdint>

namespace duel {

constexpr double frame_seconds = 1.0 / 60;
constexpr int stage_width = 800;
constexpr int body_width = 50;
constexpr int body_height = 110;
constexpr int reach = 60;
constexpr int shot_height = 70;

enum Button : std::uint8_t { Left = 1, Right = 2, Jump = 4, Block = 8, Punch = 16, Fire = 32 };

struct Input {
    std::array<std::uint8_t, 2> buttons;
};

struct Effect {
    enum Kind { Hit, Blocked, RoundWon, Draw, MatchWon } kind;
    int player;

    bool operator==(const Effect&) const = default;
};

struct Fighter {
    enum Pose { Standing, Blocking, WindingUp, Punching, Hurt } pose;
    int x, y, facing, health, wins;
};

struct Shot {
    double x, y;
};

struct View {
    std::array<Fighter, 2> fighters;
    std::array<Shot, 8> shots;  // at 0 for none
    int seconds_left;
};

}  // namespace duel
