#pragma once

// The wait objects that yield_ takes.

#include <weft/lowlevel.hpp>

#include <functional>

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
    void park(detail::OpenWait wait) const { wait.wake_after_frames(frames_); }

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
    constexpr explicit WaitForSeconds(Seconds time) noexcept : seconds_(time.count) {
        detail::use_clock<Clock>();
    }

    /// How long it lasts.
    [[nodiscard]] constexpr double seconds() const noexcept { return seconds_; }

    /// See Waitable.
    void park(detail::OpenWait wait) const { wait.wake_after(Clock::id, seconds_); }

private:
    double seconds_;
};

/// Resumes the next time that a phase's waiters start to run: in this frame, if that is still to come.
class WaitForPhase : public detail::ScheduledWait {
public:
    /// A wait for `phase`.
    constexpr explicit WaitForPhase(Phase phase) noexcept : phase_(phase) {}

    /// The phase that it waits for.
    [[nodiscard]] constexpr Phase phase() const noexcept { return phase_; }

    /// See Waitable.
    void park(detail::OpenWait wait) const { wait.wake_in(phase_); }

private:
    Phase phase_;
};

/// Resumes in the next fixed step.
struct WaitForFixedUpdate : WaitForPhase {
    /// A wait for that phase.
    constexpr WaitForFixedUpdate() noexcept : WaitForPhase(Phase::FixedUpdate) {}
};

/// Resumes in the next LateUpdate: this frame's, if that is still to come.
struct WaitForLateUpdate : WaitForPhase {
    /// A wait for that phase.
    constexpr WaitForLateUpdate() noexcept : WaitForPhase(Phase::LateUpdate) {}
};

/// Resumes in the next EndOfFrame: this frame's, if that is still to come.
struct WaitForEndOfFrame : WaitForPhase {
    /// A wait for that phase.
    constexpr WaitForEndOfFrame() noexcept : WaitForPhase(Phase::EndOfFrame) {}
};

namespace detail {

// Waits until `test()` gives `Wanted`. Test is a reference if the predicate is borrowed.
template <class Test, bool Wanted = true>
struct PolledWait : ScheduledWait {
    Test test;

    // A small one is handed over, so that a poll need not touch the waiter's stack.
    void park(OpenWait wait) {
        if constexpr (SmallPredicate<std::remove_reference_t<Test>>) {
            wait.wake_when([copy = test]() mutable { return static_cast<bool>(copy()) == Wanted; });
        } else {
            wait.wake_when([this] { return static_cast<bool>(test()) == Wanted; });
        }
    }
};

// A std::function can be called when const, even if what it holds changes itself.
template <class T>
inline constexpr bool is_std_function = false;
template <class Signature>
inline constexpr bool is_std_function<std::function<Signature>> = true;

template <class Predicate, bool Wanted>
class Condition {
public:
    explicit Condition(Predicate predicate) : predicate_(std::move(predicate)) {}

    // A predicate that changes itself is copied, so that each wait starts afresh.
    [[nodiscard]] auto as_wait() const {
        constexpr bool may_change = !std::invocable<const Predicate&> || is_std_function<Predicate>;
        if constexpr (!may_change || !std::copy_constructible<Predicate>) {
            return PolledWait<Predicate&, Wanted>{{}, predicate_};
        } else {
            return PolledWait<Predicate, Wanted>{{}, predicate_};
        }
    }

private:
    mutable Predicate predicate_;
};

template <class T>
concept KeepsWaiting = requires(T& object) {
    static_cast<bool>(object.keep_waiting());
};

template <class T>
concept SaysDone = requires(T& object) {
    static_cast<bool>(object.is_done());
};

template <class T>
concept Future = requires(T& future) {
    future.valid();
    decltype(future.wait_for(std::chrono::seconds()))::timeout;
};

template <class T>
auto poll_object(T& object) {
    if constexpr (Future<T>) {
        if (!object.valid()) throw_usage_error("weft: waited for a future that has no shared state.");
    }
    const auto is_over = [&object] {
        if constexpr (KeepsWaiting<T>) {
            return !object.keep_waiting();
        } else if constexpr (SaysDone<T>) {
            return static_cast<bool>(object.is_done());
        } else {
            if (!object.valid()) return true;  // Another waiter has taken the value.
            const auto status = object.wait_for(std::chrono::seconds());
            return status != decltype(status)::timeout;
        }
    };
    return PolledWait<decltype(is_over)>{{}, is_over};
}

}  // namespace detail

/// Resumes in the first Update, from the next frame on, in which a predicate is true. It is asked without
/// switching into the coroutine, and what it throws comes out of `yield_`.
template <std::invocable Predicate = std::function<bool()>>
class WaitUntil : public detail::Condition<Predicate, true> {
public:
    /// A wait for `predicate()` to be true.
    explicit WaitUntil(Predicate predicate) : detail::Condition<Predicate, true>(std::move(predicate)) {}
};

/// As WaitUntil, for a predicate to be false.
template <std::invocable Predicate = std::function<bool()>>
class WaitWhile : public detail::Condition<Predicate, false> {
public:
    /// A wait for `predicate()` to be false.
    explicit WaitWhile(Predicate predicate) : detail::Condition<Predicate, false>(std::move(predicate)) {}
};

}  // namespace weft
