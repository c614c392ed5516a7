#pragma once

// What the tests' simulations and their host share.

#include <array>
#include <cstdint>

namespace weft::test {

constexpr std::uint64_t scramble(std::uint64_t bits) noexcept {
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
    return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93 + 1;
}

// For probe.cpp.
enum class Command : std::uint64_t {
    None,
    Emit,  // `number`, from a script
    Fail,  // in a script
    FailInApply,
    EmitOtherType,
    EmitInView,
    Count,     // in a global, a local static and a thread-local, each of which adds 1 to `*host` as it goes
    Hoard,     // `number` bytes, in place of the last
    Start,     // `number` scripts that never end, one of them in a shield
    ReadHost,  // adds 1 to `*host`, and shows it
    EmitHost,  // the same, as an effect
    FreeHost,
    FreeTwice,
    ReadStdin,
    GiveUp,  // a script and a generator, whose locals `Touch` then counts in
    Touch,
    EmitNow,  // `number`, from apply()
    Scatter,  // `number` blocks of all sizes are taken and freed, and what they held is shown
    Crowd,    // `number` scripts that end after 3 frames
    Overflow,
    Address,       // shows a hash of one
    Surroundings,  // shows a hash of what the locale, the floating-point modes and <cmath> give
    RoundUp,
};

struct Input {
    std::uint64_t number = 0;
    Command command = Command::None;
    std::uint64_t* host = nullptr;
};

struct Effect {
    std::uint64_t frame;
    std::uint64_t value;

    bool operator==(const Effect&) const = default;
};

// What the scripts of crowd.cpp do.
enum Deed : unsigned {
    Sleep,
    Tween,
    Race,
    Mail,
    Lock,
    Generate,
    Catch,
    Unwind,
    Deep,
    Skip,
    Statics,
    Hear,
    Deeds
};

struct View {
    std::uint64_t checksum;
    std::uint64_t scripts;
    std::array<std::uint64_t, Deeds> done;

    bool operator==(const View&) const = default;
};

}  // namespace weft::test
