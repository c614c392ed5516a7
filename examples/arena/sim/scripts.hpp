#pragma once

#include "geometry.hpp"

#include <weft/save.hpp>

namespace arena {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vec, x, y)

// How far the two long scripts have come. The enemies only react to what they see, so they need no steps.
struct Scripts {
    weft::Progress story, boss;
};

// A tween that goes on from where it was saved.
template <class Value>
void glide(const char* name, Value& value, std::type_identity_t<Value> to, double seconds,
           double (*easing)(double) = weft::easing::linear) {
    weft::step(name, [&] {
        const Value from = weft::step("from", [&] { return value; });
        weft::step_over(
            "move", seconds, [&](double t) { value = from * (1 - t) + to * t; }, easing);
    });
}

}  // namespace arena
