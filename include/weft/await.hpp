#pragma once

// Between scripts and C++20 coroutines, in both directions.

#include <weft/async.hpp>
#include <weft/detail/loan.hpp>

#include <atomic>
#include <coroutine>

namespace weft {

namespace detail {

// `Given` is the handle as co_await was given it, which decides whether its value is a reference.
template <class Given>
class CoroutineAwaiter final : DoneListener {
public:
    explicit CoroutineAwaiter(Given handle) noexcept : handle_(static_cast<Given>(handle)) {}
    CoroutineAwaiter(CoroutineAwaiter&& other) noexcept : DoneListener(), handle_(std::move(other.handle_)) {}

    [[nodiscard]] bool await_ready() const noexcept { return handle_.is_done(); }
    void await_suspend(std::coroutine_handle<> waiter) {
        waiter_ = waiter;
        listen_to(handle_);
    }
    decltype(auto) await_resume() { return static_cast<Given>(handle_).value(); }

private:
    void on_done() override { waiter_.resume(); }

    std::remove_cvref_t<Given> handle_;
    std::coroutine_handle<> waiter_;
};

template <class Given>
class OperationAwaiter {
public:
    explicit OperationAwaiter(Given handle) noexcept : handle_(static_cast<Given>(handle)) {}
    OperationAwaiter(OperationAwaiter&&) noexcept = default;
    // A coroutine that is destroyed while it waits is never resumed.
    ~OperationAwaiter() {
        if (waiter_ != nullptr) waiter_->store(nullptr);
    }

    [[nodiscard]] bool await_ready() const noexcept { return handle_.is_done(); }
    bool await_suspend(std::coroutine_handle<> waiter) {
        waiter_ = std::make_shared<std::atomic<void*>>(waiter.address());
        return handle_.when_done([shared = waiter_] {
            if (void* address = shared->exchange(nullptr))
                std::coroutine_handle<>::from_address(address).resume();
        });
    }
    decltype(auto) await_resume() { return static_cast<Given>(handle_).value(); }

private:
    std::remove_cvref_t<Given> handle_;
    std::shared_ptr<std::atomic<void*>> waiter_;
};

}  // namespace detail

/// `co_await script` gives what `value()` gives, once the script has ended in whichever way: for one that was
/// stopped, it throws NoValue. The C++20 coroutine must be on the scheduler's thread, and goes on as an
/// `on_done()` callback.
template <class T>
auto operator co_await(const Coroutine<T>& script) noexcept {
    return detail::CoroutineAwaiter<const Coroutine<T>&>(script);
}
/// The same by value, since the handle is about to go.
template <class T>
auto operator co_await(Coroutine<T>&& script) noexcept {
    return detail::CoroutineAwaiter<Coroutine<T>&&>(std::move(script));
}

/// `co_await operation` gives what `value()` gives. The C++20 coroutine goes on on the thread of the
/// scheduler that was current: at once if the operation completes there, and else in its next Update. With
/// none, it goes on where that completes.
template <class T>
auto operator co_await(const AsyncOperation<T>& operation) noexcept {
    return detail::OperationAwaiter<const AsyncOperation<T>&>(operation);
}
/// The same by value, since the handle is about to go.
template <class T>
auto operator co_await(AsyncOperation<T>&& operation) noexcept {
    return detail::OperationAwaiter<AsyncOperation<T>&&>(std::move(operation));
}

namespace detail {

template <class A>
decltype(auto) awaiter_of(A&& awaitable) {
    if constexpr (requires { std::forward<A>(awaitable).operator co_await(); }) {
        return std::forward<A>(awaitable).operator co_await();
    } else if constexpr (requires { operator co_await(std::forward<A>(awaitable)); }) {
        return operator co_await(std::forward<A>(awaitable));
    } else {
        return (awaitable);
    }
}

// Returns false if the awaiter has declined to suspend after all.
template <class Awaiter>
bool hand_over(Awaiter& awaiter, std::coroutine_handle<> continuation) {
    using Answer = decltype(awaiter.await_suspend(continuation));
    if constexpr (std::is_void_v<Answer>) {
        awaiter.await_suspend(continuation);
    } else if constexpr (std::same_as<Answer, bool>) {
        return awaiter.await_suspend(continuation);
    } else {
        awaiter.await_suspend(continuation).resume();
    }
    return true;
}

}  // namespace detail

/// In a script, does what `co_await awaitable` does in a C++20 coroutine. The awaitable may complete on any
/// thread; the script goes on on its own.
///
/// The awaitable may be using the script's locals. So a stop calls `cancel()`, which should make it complete
/// soon, and unwinds the script only once it has; what its `await_resume()` then gives is dropped. If it had
/// completed before, this returns its value, and the stop lands at the next wait, unless the owner has gone
/// or a `run_while` has turned false. The destructor of a member Owner or of the Scheduler cannot wait for
/// that, and gives the script up: its destructors never run, and its stack stays untouched until the
/// awaitable has completed.
template <class Awaitable, std::invocable Cancel>
auto await(Awaitable&& awaitable, Cancel cancel, SourceLocation where = SourceLocation::current()) {
    check_stop();
    auto&& awaiter = detail::awaiter_of(std::forward<Awaitable>(awaitable));
    static_assert(
        requires(std::coroutine_handle<> any) { awaiter.await_ready(), awaiter.await_suspend(any); },
        "weft: await() needs something that any C++20 coroutine can co_await. For one of weft's waits, use "
        "yield_. A task that only its own library's coroutines can await, as Asio's is, must be started "
        "there, and set a Promise.");
    if (!awaiter.await_ready()) {
        detail::Loan loan;
        if (detail::hand_over(awaiter, std::coroutine_handle<>::from_address(loan.make_continuation())))
            loan.wait(
                cancel, [&] { static_cast<void>(awaiter.await_resume()); }, where);
    }
    return awaiter.await_resume();
}

/// The same for an awaitable that cannot be cancelled: a stop waits until it has completed by itself.
template <class Awaitable>
auto await(Awaitable&& awaitable, SourceLocation where = SourceLocation::current()) {
    return weft::await(
        std::forward<Awaitable>(awaitable), [] {}, where);
}

}  // namespace weft
