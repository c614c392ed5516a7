// What the host and the gameplay library share. All that must outlive a reload is here, and belongs to the
// host.
#pragma once

#include <weft/save.hpp>

struct Game {
    int gold = 0;
    weft::Progress quest;
};

// Starts the library's scripts on `owner`.
extern "C" void start_scripts(Game& game, weft::Owner& owner);
