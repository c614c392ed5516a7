#pragma once

#include <span>

namespace weft::test {

// A script that uses one part of weft, and returns whether all went as it should. It passes on every error
// that it meets, and ends within 200 frames.
struct Scenario {
    const char* name;
    bool (*script)();
    enum class Engine { Plain, InHalves, OnAnyThread } engine = Engine::Plain;
};

std::span<const Scenario> scenarios();

// How many objects the scripts have made and not yet destroyed.
int live_witnesses();

}  // namespace weft::test
