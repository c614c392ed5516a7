#pragma once

// Results that arrive from outside the frame, and work on other threads.

#include <weft/detail/function_ref.hpp>
#include <weft/lowlevel.hpp>

#include <functional>
#include <memory>
#include <version>

#ifdef __cpp_lib_jthread
#include <stop_token>
#endif

namespace weft {

/// What an operation fails with when it is cancelled before it has a result. Work under way may throw it
/// to confirm a cancel. Neither is reported.
class OperationCancelled : public Error {
public:
    using Error::Error;
};

/// What an operation fails with when its Promise is dropped unfulfilled.
class BrokenPromise : public Error {
public:
    using Error::Error;
};

namespace detail {

class Job;
class Operation;

// 0 if there is none.
[[nodiscard]] std::uint32_t current_scheduler_id() noexcept;
// Calls `function` on that scheduler's thread: now if this is it, and else in its next Update, or as it is
// destroyed. If there is no such scheduler, calls it here.
void run_on_scheduler(std::uint32_t id, const std::function<void()>& function) noexcept;

// For a scheduler that goes with coroutines given up, whose handles are never destroyed. Waits for the
// background work that they started, as their handles would have. The scheduler's other work holds `stacks`
// until it is done.
void outwait_work_of(std::uint32_t scheduler, FunctionRef<bool(std::uint64_t id)> is_given_up,
                     const std::shared_ptr<void>& stacks) noexcept;

// One coroutine's wait for an operation. It counts as a handle, since the one that it came from may go.
class OperationWait : public Link<OperationWait> {
public:
    explicit OperationWait(std::shared_ptr<Operation> operation, const void* handle = nullptr,
                           const char* what = "an AsyncOperation") noexcept
        : operation_(std::move(operation)), handle_(handle), what_(what) {}
    ~OperationWait();

    [[nodiscard]] bool ready() const noexcept;
    void park(Waker waker);
    void withdraw() noexcept;
    [[nodiscard]] const char* describe() const noexcept { return what_; }

private:
    friend class Operation;
    friend class OperationBase;

    std::shared_ptr<Operation> operation_;
    const void* handle_;  // Only its address is used. Null for the wait of a last handle's destructor.
    const char* what_;
    Waker waker_;
};

// The consumers' side of an operation, whatever its type.
class OperationBase {
public:
    OperationBase() noexcept = default;
    OperationBase(const OperationBase&) noexcept = default;
    OperationBase(OperationBase&&) noexcept = default;
    OperationBase& operator=(const OperationBase& other) noexcept { return *this = OperationBase(other); }
    OperationBase& operator=(OperationBase&& other) noexcept;
    ~OperationBase();

    [[nodiscard]] bool is_done() const noexcept;
    [[nodiscard]] double progress() const noexcept;
    bool cancel() const;
    void detach() noexcept;
    [[nodiscard]] OperationWait as_wait() const noexcept { return OperationWait(operation_, this); }
    [[nodiscard]] OperationWait described_as(const char* what) const noexcept {
        return OperationWait(operation_, this, what);
    }
    // Has `function` run on the current scheduler once it is done. Returns false, and does nothing, if it is
    // already.
    [[nodiscard]] bool when_done(std::function<void()> function) const;
    // Moves the wait's reference to the operation into this handle.
    void take_over(OperationWait& wait) noexcept { operation_ = std::move(wait.operation_); }

protected:
    [[nodiscard]] void* read() const;
    [[nodiscard]] void* join_and_read(SourceLocation where) const;
    [[nodiscard]] bool is_shared() const noexcept;

private:
    friend class PromiseBase;
    friend std::uint32_t stamp_of(const OperationBase& done) noexcept;

    std::shared_ptr<Operation> operation_;  // Its count is that of the consumers alone.
};

// The producers' side.
class PromiseBase {
public:
    PromiseBase();

    void set_error(std::exception_ptr error) const;
    void set_progress(double progress) const;
    [[nodiscard]] bool is_cancelled() const noexcept;
    void on_cancel(std::function<void()> callback) const;
    void fail_after_fork(const char* message) const;

protected:
    void connect(OperationBase& operation) const;
    void fulfil(std::shared_ptr<void> value) const;

private:
    friend class Job;

    [[nodiscard]] Operation& state() const;

    std::shared_ptr<Operation> operation_;  // Its count is that of the producers alone.
};

}  // namespace detail

/// A copyable handle to a result that arrives from outside the frame. `yield_(operation)` returns at once if
/// it is done, and else when its completion wakes the waiter: from another thread, in the next Update.
///
/// The last handle of background work waits for the work, so that may borrow locals. If the handle is on a
/// script's stack, frames go on meanwhile. Otherwise the thread blocks, so that nobody sees a container half
/// changed.
///
/// An operation is cancelled once nobody can want it: when the coroutine that has the only handle is stopped
/// while it waits, before its stack unwinds; or when the only handle goes after a wait for it timed out or
/// lost a race.
///
/// An error that nobody has read is reported when the last handle goes: to the scheduler that last waited
/// for it, or else the one that was current when it was made. A default-made handle is done, with no value.
template <class T = void>
class AsyncOperation : public detail::OperationBase {
public:
    /// Whether it has a value or an error. Any thread may ask.
    [[nodiscard]] bool is_done() const noexcept { return OperationBase::is_done(); }
    /// From 0 to 1, as its producer has said; 1 once it has a value.
    [[nodiscard]] double progress() const noexcept { return OperationBase::progress(); }
    /// Asks the producer to give up. A promise's operation, or background work that has not begun, fails at
    /// once with OperationCancelled. Work under way is done when its function returns. Returns false if it
    /// was already done.
    bool cancel() const { return OperationBase::cancel(); }
    /// Lets it run unwatched: no handle then waits for it or cancels it by going, so the work must borrow
    /// nothing. Its error is still reported. This handle is left as if default-made.
    void detach() noexcept { OperationBase::detach(); }
    /// See `to_wait()`.
    [[nodiscard]] auto as_wait() const noexcept { return OperationBase::as_wait(); }

    /// The value. Rethrows the operation's error, and throws NoValue if it is not done.
    std::add_lvalue_reference_t<T> value() const& { return deref(read()); }
    /// The same by value, since the handle is about to go.
    T value() && { return take(read()); }

    /// Waits for it, then gives `value()`.
    std::add_lvalue_reference_t<T> join(SourceLocation where = SourceLocation::current()) const& {
        return deref(join_and_read(where));
    }
    /// The same by value, since the handle is about to go.
    T join(SourceLocation where = SourceLocation::current()) && { return take(join_and_read(where)); }

private:
    static std::add_lvalue_reference_t<T> deref([[maybe_unused]] void* result) {
        if constexpr (!std::is_void_v<T>) return *static_cast<T*>(result);
    }
    T take([[maybe_unused]] void* result) {
        if constexpr (!std::is_void_v<T>) return detail::take_value(deref(result), is_shared());
    }
};

/// The producer's end of an AsyncOperation. It may be copied, and used from any thread, even after the
/// scheduler is gone. If the last copy is dropped unfulfilled, the operation fails with BrokenPromise.
template <class T = void>
class Promise : public detail::PromiseBase {
public:
    /// A handle to wait on.
    [[nodiscard]] AsyncOperation<T> operation() const {
        AsyncOperation<T> made;
        connect(made);
        return made;
    }

    /// Completes the operation. Throws UsageError if it has been given a result already. After a cancel, the
    /// value is dropped.
    template <class Value = T>
    requires std::convertible_to<Value, T>
    void set_value(Value&& value) const { fulfil(std::shared_ptr<T>(new T(std::forward<Value>(value)))); }

    /// The same for an operation with no value.
    void set_value() const requires std::is_void_v<T> { fulfil(nullptr); }

    /// Fails the operation. Throws UsageError if it has been given a result already.
    void set_error(std::exception_ptr error) const { PromiseBase::set_error(std::move(error)); }
    /// Fails the operation with a copy of `error`.
    template <std::derived_from<std::exception> E>
    void set_error(E error) const {
        set_error(std::make_exception_ptr(std::move(error)));
    }
    /// Says how far the work has come. It is clamped to 0..1; NaN throws `std::invalid_argument`.
    void set_progress(double progress) const { PromiseBase::set_progress(progress); }
    /// Whether the operation has been cancelled.
    [[nodiscard]] bool is_cancelled() const noexcept { return PromiseBase::is_cancelled(); }
    /// Has `callback` called once, on the cancelling thread, when the operation is cancelled; or at once if
    /// it has been. It replaces any earlier callback. An empty one throws `std::invalid_argument`.
    void on_cancel(std::function<void()> callback) const { PromiseBase::on_cancel(std::move(callback)); }
};

/// What a background function may take, to report progress and to learn of a cancel.
class JobControl {
public:
    /// Made by `run_in_background()`.
    explicit JobControl(const detail::PromiseBase& promise) noexcept : promise_(&promise) {}

    /// Whether the work should give up.
    [[nodiscard]] bool stop_requested() const noexcept { return promise_->is_cancelled(); }
    /// Sets the operation's `progress()`.
    void set_progress(double progress) const { promise_->set_progress(progress); }

private:
    const detail::PromiseBase* promise_;
};

namespace detail {

// Background work. Its function is destroyed before its operation is done, so that once a waiter has woken,
// nothing of the work is left that could touch the waiter's stack.
class Job : Pinned {
public:
    explicit Job(PromiseBase promise) noexcept : promise_(std::move(promise)) {}
    virtual ~Job() = default;

    // Hands the job to the current scheduler's executor.
    static void submit(std::unique_ptr<Job> made);
    void run() noexcept;
    void cancel() const;
    // At exit. Work that is detached is only asked to stop, and still runs.
    void wind_up() const;
    // Destroys the function in place of running it.
    virtual void discard() noexcept = 0;

private:
    virtual std::shared_ptr<void> call(const PromiseBase& promise) = 0;

    PromiseBase promise_;
};

template <class F>
auto call_job(F function, [[maybe_unused]] const PromiseBase& promise) {
#ifdef __cpp_lib_jthread
    if constexpr (std::invocable<F&, std::stop_token>) {
        std::stop_source source;
        promise.on_cancel([source]() mutable { source.request_stop(); });
        return std::invoke(function, source.get_token());
    } else
#endif
        if constexpr (std::invocable<F&, JobControl&>) {
        JobControl control(promise);
        return std::invoke(function, control);
    } else {
        static_assert(std::invocable<F&>,
                      "weft: background work takes nothing, a std::stop_token, or a weft::JobControl.");
        return std::invoke(function);
    }
}

template <class F, class R>
class JobOf final : public Job {
public:
    JobOf(PromiseBase promise, F function)
        : Job(std::move(promise)), function_(std::make_unique<F>(std::move(function))) {}

    void discard() noexcept override { function_ = nullptr; }

private:
    std::shared_ptr<void> call(const PromiseBase& promise) override {
        const std::unique_ptr<F> function = std::move(function_);
        if constexpr (std::is_void_v<R>) {
            call_job(std::move(*function), promise);
            return nullptr;
        } else {
            return std::shared_ptr<R>(new R(call_job(std::move(*function), promise)));
        }
    }

    std::unique_ptr<F> function_;
};

}  // namespace detail

/// Runs `function` on another thread, and gives an AsyncOperation for what it returns or throws. The function
/// takes nothing, a `std::stop_token`, or a JobControl. As with `std::async`, the last handle waits for the
/// work, unless that is detached.
///
/// It goes to the current scheduler's `executor` or, with none, to weft's own pool: one for the process, with
/// a thread for each core but one, at least 2 and at most 16.
template <class F>
[[nodiscard(
    "weft: dropping the handle waits for the work. Keep it, or write "
    "run_in_background(work).detach().")]] auto
run_in_background(F function) {
    using R = decltype(detail::call_job(std::move(function), std::declval<detail::PromiseBase>()));
    const Promise<R> promise;
    AsyncOperation<R> operation = promise.operation();
    detail::Job::submit(std::make_unique<detail::JobOf<F, R>>(promise, std::move(function)));
    return operation;
}

}  // namespace weft
