#pragma once

// Clocks, and the phases of a frame.

#include <weft/detail/compiler.hpp>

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

namespace detail {

// It does nothing. A simulation that is to be rewound cannot link it, and the linker then says where it is
// used.
extern "C" void weft_RealTime() noexcept;

template <ClockType Clock>
constexpr ClockId use_clock() noexcept {
    if constexpr (Clock::id == ClockId::Real) {
        if (!std::is_constant_evaluated()) weft_RealTime();
    }
    return Clock::id;
}

}  // namespace detail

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

namespace detail {
class Phases;
}

/// A part of a frame in which coroutines resume. `Scheduler::add_phase` makes more.
class Phase {
public:
    WEFT_PER_LIBRARY static const Phase FixedUpdate;  ///< Once for each fixed step, before Update.
    WEFT_PER_LIBRARY static const Phase Update;       ///< Where most waits resume.
    WEFT_PER_LIBRARY static const Phase LateUpdate;   ///< After Update.
    WEFT_PER_LIBRARY static const Phase EndOfFrame;   ///< Last. Unread errors are reported after it.

    /// Update.
    constexpr Phase() noexcept = default;

    /// Whether both are the same phase.
    constexpr bool operator==(const Phase&) const noexcept = default;

private:
    friend class detail::Phases;

    constexpr Phase(std::uint32_t index, std::uint32_t scheduler) noexcept
        : index_(index), scheduler_(scheduler) {}

    std::uint32_t index_ = 1;
    std::uint32_t scheduler_ = 0;  // for a phase that a host added
};

/// @cond
inline constexpr Phase Phase::FixedUpdate{0, 0};
inline constexpr Phase Phase::Update{1, 0};
inline constexpr Phase Phase::LateUpdate{2, 0};
inline constexpr Phase Phase::EndOfFrame{3, 0};
/// @endcond

/// The phase that the current scheduler is running or, between phases, ran last. Update before the first.
[[nodiscard]] Phase current_phase();

}  // namespace weft
