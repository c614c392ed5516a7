#pragma once

#include <weft/fiber/errors.hpp>
#include <weft/vocabulary/waits.hpp>

#include <functional>
#include <utility>

namespace weft {

namespace detail {

// Waits until `test()` gives `Wanted`. Test is a reference if the predicate is borrowed.
template <class Test, bool Wanted = true>
struct PolledWait : ScheduledWait {
    Test test;

    // A small one is handed over, so that a poll need not touch the waiter's stack.
    void park(Waker waker) {
        if constexpr (SmallPredicate<std::remove_reference_t<Test>>) {
            waker.wake_when([copy = test]() mutable { return static_cast<bool>(copy()) == Wanted; });
        } else {
            waker.wake_when([this] { return static_cast<bool>(test()) == Wanted; });
        }
    }
};

// It can be called when const, whatever it holds.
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
