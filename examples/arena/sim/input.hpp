#pragma once

#include "geometry.hpp"

namespace arena {

// One frame's worth, from the keyboard or the autopilot.
struct Input {
    // Held down.
    Vec move{};
    bool fire = false;

    // Pressed in this frame.
    bool dash = false, stun = false, ice = false;
    bool confirm = false, skip = false, pause = false, up = false, down = false;
    bool save = false, load = false;
};

}  // namespace arena
