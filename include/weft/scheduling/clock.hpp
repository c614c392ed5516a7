#pragma once

#include <weft/base/compiler.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>

namespace weft {

/// A clock, as a value.
enum class ClockId : std::uint8_t {
    Game,      ///< See GameTime.
    Unscaled,  ///< See UnscaledTime.
    Real,      ///< See RealTime.
    Fixed,     ///< See FixedTime.
};

/// A clock, as a type.
template <ClockId Id>
struct ClockTag {
    static constexpr ClockId id = Id;  ///< The same clock as a value.
};

/// Capped by `max_delta_time`, and scaled by the scheduler's and the owner's time scale.
using GameTime = ClockTag<ClockId::Game>;
/// The sum of the `dt`s that the host has passed.
using UnscaledTime = ClockTag<ClockId::Unscaled>;
/// `std::chrono::steady_clock`.
using RealTime = ClockTag<ClockId::Real>;
/// Game time as the fixed steps have covered it. Its waits resume in a fixed step.
using FixedTime = ClockTag<ClockId::Fixed>;

/// One of the four clocks.
template <class T>
concept ClockType = std::same_as<T, ClockTag<T::id>>;

/// How early a deadline may count as reached, in seconds, so that rounding never costs a frame.
WEFT_PER_LIBRARY inline constexpr double deadline_tolerance = 1e-6;

/// A length of time, given as a number of seconds or as a `std::chrono` duration.
struct Seconds {
    double count = 0;  ///< In seconds.

    /// From a number of seconds.
    template <class Number>
    requires(std::is_arithmetic_v<Number> &&
             !std::same_as<Number, bool>) constexpr Seconds(Number seconds) noexcept
        : count(static_cast<double>(seconds)) {}

    /// From a duration.
    template <class Rep, class Period>
    constexpr Seconds(std::chrono::duration<Rep, Period> duration) noexcept
        : count(std::chrono::duration<double>(duration).count()) {}
};

/// The current scheduler's frame number: 0 before the first tick.
[[nodiscard]] std::uint64_t frame();
/// Game time in seconds, at the current owner's time scale. Inside a fixed step, the step's.
[[nodiscard]] double game_time();
/// Unscaled time in seconds.
[[nodiscard]] double unscaled_time();
/// This frame's game time, at the current owner's time scale. Inside a fixed step, the step's.
[[nodiscard]] double delta_time();
/// This frame's `dt`, as the host passed it.
[[nodiscard]] double unscaled_delta_time();

/// A clock as the calling coroutine's own timers see it: it stands still while the coroutine is paused.
/// It starts from its starter's reading, and only differences mean anything. Throws UsageError outside a
/// coroutine.
[[nodiscard]] double own_time(ClockId clock);
/// The same for the count of frames.
[[nodiscard]] std::uint64_t own_frames();

}  // namespace weft
