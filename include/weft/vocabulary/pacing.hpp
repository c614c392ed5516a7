#pragma once

#include <weft/scheduling/suspend.hpp>
#include <weft/vocabulary/easing.hpp>

#include <cstddef>
#include <utility>

namespace weft {

namespace detail {

// An input range over a stepper, which has begin(), advance(), done() and value().
template <class Stepper>
class Steps {
public:
    struct Sentinel {};
    struct Iterator {
        using value_type = decltype(std::declval<Stepper&>().value());
        using difference_type = std::ptrdiff_t;

        value_type operator*() const {
            catch_up();
            return stepper->value();
        }
        // The wait comes when the next value is looked at, so that std::views::take waits no more than it
        // must.
        Iterator& operator++() {
            catch_up();
            behind = true;
            return *this;
        }
        void operator++(int) { ++*this; }
        bool operator==(Sentinel /*end*/) const {
            catch_up();
            return stepper->done();
        }
        void catch_up() const {
            if (std::exchange(behind, false)) stepper->advance();
        }

        Stepper* stepper = nullptr;
        mutable bool behind = false;
    };

    explicit Steps(Stepper stepper) : stepper_(std::move(stepper)) {}

    Iterator begin() {
        stepper_.begin();
        return {&stepper_};
    }
    [[nodiscard]] Sentinel end() const noexcept { return {}; }

private:
    Stepper stepper_;
};

class Progress {
public:
    Progress(ClockId clock, double seconds, SourceLocation where);

    void begin();
    void advance();
    [[nodiscard]] bool done() const noexcept { return done_; }
    [[nodiscard]] double fraction() const noexcept { return fraction_; }

private:
    ClockId clock_;
    bool done_ = false;
    double seconds_;
    double start_ = 0;
    double fraction_ = 0;
    SourceLocation where_;
};

// The ends are exact, whatever the curve gives there.
template <class Easing>
double eased(Easing& easing, double fraction) {
    return fraction == 0 || fraction == 1 ? fraction : static_cast<double>(easing(fraction));
}

template <class Easing>
struct Tween : Progress {
    Easing easing;

    double value() { return eased(easing, fraction()); }
};

// A tween from a whole number is one of doubles.
template <class T>
using Tweened = std::conditional_t<std::is_integral_v<T>, double, T>;

template <class T>
T between(const T& from, const T& to, double t) {
    if constexpr (!std::is_same_v<T, float> && requires { (to - from) * 1.0; }) {
        return static_cast<T>(from + (to - from) * t);
    } else {
        return static_cast<T>(from + (to - from) * static_cast<float>(t));
    }
}

class Metronome {
public:
    Metronome(ClockId clock, double period, SourceLocation where);

    void begin();
    void advance();
    [[nodiscard]] bool done() const noexcept { return done_; }
    [[nodiscard]] std::uint64_t value() const noexcept { return count_; }

private:
    ClockId clock_;
    bool done_ = false;
    double period_;
    double start_ = 0;
    double now_ = 0;
    std::uint64_t read_in_frame_ = 0;
    std::uint64_t count_ = 0;
    SourceLocation where_;
};

}  // namespace detail

/// A loop that runs once a frame (a fixed step, with FixedTime), from now until `time` has passed:
/// `for (double t : over(0.5)) alpha = t;`. The first t is 0, the last is exactly 1, and those between are
/// eased. With no time at all, the only t is 1. Time spent paused does not count.
template <ClockType Clock = GameTime, std::invocable<double> Easing = double (*)(double)>
[[nodiscard]] auto over(Seconds time, Easing easing = easing::linear,
                        SourceLocation where = SourceLocation::current()) {
    return detail::Steps(detail::Tween<Easing>{{Clock::id, time.count, where}, std::move(easing)});
}

/// Calls `setter` with values from `from` to `to` as `over()` runs, the last time with exactly `to`. It holds
/// no reference, so it suits a value that moves in memory, such as a component: `tween_with([&](double x) {
/// world.get<Door>(id).angle = x; }, 0.0, 90.0, 0.5);`.
///
/// T is a floating-point number, or has `+`, `-`, and `*` by a `double` or a `float`, as a vector does.
template <ClockType Clock = GameTime, class Setter, class T,
          std::invocable<double> Easing = double (*)(double)>
void tween_with(Setter setter, T from, std::type_identity_t<detail::Tweened<T>> to, Seconds time,
                Easing easing = easing::linear, SourceLocation where = SourceLocation::current()) {
    const detail::Tweened<T> first = std::move(from);
    detail::Progress progress(Clock::id, time.count, where);
    for (progress.begin(); progress.fraction() != 1; progress.advance()) {
        setter(detail::between(first, to, detail::eased(easing, progress.fraction())));
    }
    setter(std::move(to));
}

/// Moves `value` to `target` as `over()` runs, and returns when it is exactly there:
/// `tween(door.angle, 90, 0.5, easing::out_back);`. A stop leaves it where it had come to. The value must
/// stay where it is in memory: otherwise use `tween_with()`, which also says what T may be.
template <ClockType Clock = GameTime, class T, std::invocable<double> Easing = double (*)(double)>
void tween(T& value, std::type_identity_t<T> target, Seconds time, Easing easing = easing::linear,
           SourceLocation where = SourceLocation::current()) {
    static_assert(!std::is_integral_v<T>,
                  "weft: tween() does not round. Tween a double, or loop over over() and round as you need.");
    if constexpr (!std::is_integral_v<T>) {
        tween_with<Clock>([&value](T next) { value = std::move(next); }, value, std::move(target), time,
                          std::move(easing), where);
    }
}

/// An endless loop over n = 1, 2, ..., whose nth turn falls due n periods from now: it does not drift, and
/// after a long frame the missed turns come at once. Time spent paused does not count. Throws
/// `std::invalid_argument` for a period under 10 microseconds.
template <ClockType Clock = GameTime>
[[nodiscard]] auto every(Seconds period, SourceLocation where = SourceLocation::current()) {
    return detail::Steps(detail::Metronome(Clock::id, period.count, where));
}

/// Spreads a long computation over frames, by giving it a budget of real time in each.
class TimeSlice {
public:
    /// This frame's budget starts now. Throws `std::invalid_argument` if it is negative or NaN.
    explicit TimeSlice(Seconds budget);

    /// Waits a frame if this frame's budget is spent. Like any wait, it throws if the coroutine is stopped.
    void check(SourceLocation where = SourceLocation::current());

private:
    void enter_frame();

    double budget_;
    std::uint64_t frame_ = ~std::uint64_t{0};
    std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

}  // namespace weft
