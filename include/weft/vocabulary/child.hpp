#pragma once

// What every call that waits for a child has in common.

#include <weft/scheduling/start.hpp>

#include <optional>

namespace weft::detail {

// A wait for a child, whose end reaches the caller as a return would. It borrows the handle.
struct ChildWait {
    explicit ChildWait(const Coroutine<>& handle) noexcept : child(handle) {}

    [[nodiscard]] bool ready() const noexcept { return started && child.is_done(); }
    void park(Waker waker) const { waker.wake_on_return(child); }
    static void withdraw() noexcept {}

    const Coroutine<>& child;
    bool started = true;
};

// Waits for the child of Owner::call(). If the caller is stopped, so is the child, and this waits for that
// too.
WaitEnd await_call(const Coroutine<>& child);

// Whether the child finished or, if it returns something, that. Rethrows its error.
template <class R>
auto outcome_of(Coroutine<R>& child) {
    if (child.status() == Status::Failed) child.value();
    if constexpr (std::is_void_v<R>) {
        return child.status() == Status::Finished;
    } else {
        return child.has_value() ? std::optional<R>(std::in_place, std::move(child.value()))
                                 : std::optional<R>();
    }
}

}  // namespace weft::detail
