#pragma once

// Saved scripts. They need the library weft-save, and nlohmann/json.

#include <weft/save/progress.hpp>
#include <weft/save/save_check.hpp>
#include <weft/save/saved_game.hpp>
#include <weft/save/steps.hpp>
