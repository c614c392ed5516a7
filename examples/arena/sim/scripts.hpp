#pragma once

#include "geometry.hpp"

#include <weft/save.hpp>

#include <nlohmann/json.hpp>

namespace arena {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vec, x, y)

// How far the two long scripts have come. The enemies only react to what they see, so they need no steps.
struct Scripts {
    weft::Progress story, boss;
};

}  // namespace arena
