#pragma once

#include <weft/scheduling/suspend.hpp>

#include <type_traits>

namespace weft {

namespace detail {

// A wait that only passes a request on to the scheduler. It has no state, so one object may serve any
// number of waits, even at once.
struct ScheduledWait {
    static constexpr bool ready() noexcept { return false; }
    static constexpr void withdraw() noexcept {}
};

}  // namespace detail

/// Resumes in Update, a number of frames from now: in the next frame at the earliest.
class WaitForFrames : public detail::ScheduledWait {
public:
    /// A wait of `frames` frames.
    template <std::integral Count>
    requires(!std::same_as<Count, bool>) constexpr explicit WaitForFrames(Count frames) noexcept
        : frames_(frames > 1 ? static_cast<std::uint64_t>(frames) : 1) {}

    /// How many frames it lasts: at least 1.
    [[nodiscard]] constexpr std::uint64_t frames() const noexcept { return frames_; }

    /// See Waitable.
    void park(Waker waker) const { waker.wake_after_frames(frames_); }

private:
    std::uint64_t frames_;
};

/// Resumes in Update of the first later frame whose clock has advanced by a time; with FixedTime, in the
/// first such fixed step. Zero or less means the next, infinity means never, and for NaN the wait throws
/// `std::invalid_argument`.
template <ClockType Clock = GameTime>
class WaitForSeconds : public detail::ScheduledWait {
public:
    /// A wait of `time`, counted afresh from each `yield_`.
    constexpr explicit WaitForSeconds(Seconds time) noexcept : seconds_(time.count) {}

    /// How long it lasts.
    [[nodiscard]] constexpr double seconds() const noexcept { return seconds_; }

    /// See Waitable.
    void park(Waker waker) const { waker.wake_after(Clock::id, seconds_); }

private:
    double seconds_;
};

/// Resumes the next time that a phase's waiters start to run: in this frame, if that is still to come.
class WaitForPhase : public detail::ScheduledWait {
public:
    /// A wait for `phase`.
    constexpr explicit WaitForPhase(Phase phase) noexcept : phase_(phase) {}

    /// See Waitable.
    void park(Waker waker) const { waker.wake_in(phase_); }

private:
    Phase phase_;
};

/// Resumes in the next fixed step.
struct WaitForFixedUpdate : detail::ScheduledWait {
    /// Holds nothing.
    constexpr WaitForFixedUpdate() noexcept = default;
    /// See Waitable.
    static void park(Waker waker) { waker.wake_in(Phase::FixedUpdate); }
};

/// Resumes in the next LateUpdate: this frame's, if that is still to come.
struct WaitForLateUpdate : detail::ScheduledWait {
    /// Holds nothing.
    constexpr WaitForLateUpdate() noexcept = default;
    /// See Waitable.
    static void park(Waker waker) { waker.wake_in(Phase::LateUpdate); }
};

/// Resumes in the next EndOfFrame: this frame's, if that is still to come.
struct WaitForEndOfFrame : detail::ScheduledWait {
    /// Holds nothing.
    constexpr WaitForEndOfFrame() noexcept = default;
    /// See Waitable.
    static void park(Waker waker) { waker.wake_in(Phase::EndOfFrame); }
};

}  // namespace weft
