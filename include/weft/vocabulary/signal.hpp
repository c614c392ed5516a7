#pragma once

#include <weft/vocabulary/channel.hpp>

#include <memory>

namespace weft {

template <std::copy_constructible T>
class Signal;

namespace detail {
// Throws std::invalid_argument for 0.
std::size_t checked_capacity(std::size_t capacity);
}  // namespace detail

/// Keeps what a Signal emits between its own waits, so that a slow listener misses nothing. It is a range:
/// `for (auto& hit : subscription)` goes on until the signal is gone and all has been read.
template <std::copy_constructible T>
class Subscription {
public:
    /// What a range-for uses.
    using Iterator = typename Channel<T>::Iterator;

    /// Waits for the oldest value that it has not given. Gives nothing once the signal is gone and all are
    /// read.
    std::optional<T> receive(SourceLocation where = SourceLocation::current()) {
        return queue().receive(where);
    }
    /// Gives a value if one is there now.
    [[nodiscard]] std::optional<T> try_receive() { return queue().try_receive(); }
    /// How many values it has dropped because it was full.
    [[nodiscard]] std::size_t dropped() const noexcept { return state_ != nullptr ? state_->dropped : 0; }
    /// How many it holds.
    [[nodiscard]] std::size_t size() const noexcept { return state_ != nullptr ? state_->queue.size() : 0; }

    /// Receives each value in turn.
    [[nodiscard]] Iterator begin(SourceLocation where = SourceLocation::current()) {
        return queue().begin(where);
    }
    /// Reached once the signal is gone and all are read.
    [[nodiscard]] typename Iterator::Sentinel end() const noexcept { return {}; }
    /// See `first_of()`.
    [[nodiscard]] auto as_receiver() { return queue().as_receiver(); }

private:
    friend class Signal<T>;

    struct State : detail::Link<State> {
        explicit State(std::size_t most) : capacity(detail::checked_capacity(most)) {}
        State(const State&) = delete;
        State& operator=(const State&) = delete;
        ~State() { this->unlink(); }

        Channel<T> queue{~std::size_t{0}};
        std::size_t capacity;
        std::size_t dropped = 0;
    };

    explicit Subscription(std::size_t capacity) : state_(std::make_unique<State>(capacity)) {}
    Channel<T>& queue() {
        if (state_ == nullptr)
            detail::throw_usage_error("weft: a Subscription was used after it had been moved from.");
        return state_->queue;
    }

    std::unique_ptr<State> state_;
};

/// A broadcast with a payload, for the coroutines of one thread. `yield_(signal)` waits for the next emit,
/// and drops the value.
template <std::copy_constructible T>
class Signal {
public:
    /// One coroutine's wait for the next emit. See Waitable.
    class Wait : detail::Link<Wait> {
    public:
        /// @cond
        using Item = T;
        explicit Wait(const Signal& signal) noexcept : signal_(&signal) {}
        static bool ready() noexcept { return false; }
        void park(Waker waker) noexcept {
            waker_ = waker;
            signal_->waiters_.push_back(*this);
        }
        void withdraw() noexcept { this->unlink(); }
        static const char* describe() noexcept { return "a Signal"; }
        T take() {
            if (!value_)
                detail::throw_no_value("weft: a wait for a Signal was cut short, so there is no value.");
            return std::move(*value_);
        }
        /// @endcond

    private:
        friend class Signal;
        friend class detail::List<Wait>;

        const Signal* signal_;
        Waker waker_;
        std::optional<T> value_;
    };

    /// A signal with no listeners.
    Signal() noexcept = default;
    /// Takes over the waiters and subscriptions.
    Signal(Signal&& other) noexcept { take_over(other); }
    /// Takes over the waiters and subscriptions. For its own, it is as if it were destroyed.
    Signal& operator=(Signal&& other) noexcept {
        if (this == &other) return *this;
        abandon();
        take_over(other);
        return *this;
    }
    /// Its waiters get WaitAbandoned, and its subscriptions end once they are read.
    ~Signal() { abandon(); }

    /// Gives a copy to each coroutine that is waiting, and to each subscription. It only wakes them and runs
    /// no script, so it is safe inside a physics callback.
    void emit(T value) {
        while (Wait* wait = waiters_.first()) {
            wait->value_.emplace(value);
            wait->withdraw();
            wait->waker_.wake_here();
        }
        for (State& subscription : subscriptions_) {
            if (subscription.queue.size() >= subscription.capacity && subscription.queue.try_receive()) {
                ++subscription.dropped;
            }
            static_cast<void>(subscription.queue.try_send(value));
        }
    }

    /// Waits for the next emit. Those that come before the coroutine waits again are missed: to get them all,
    /// subscribe.
    T next(SourceLocation where = SourceLocation::current()) const {
        if (Wait wait(*this); suspend_unless_stopped(wait, where) != WaitEnd::Stopped) return wait.take();
        throw_stop();
    }

    /// Keeps up to `capacity` values from now on. When it is full, it drops its oldest. Throws
    /// `std::invalid_argument` for a capacity of 0.
    [[nodiscard]] Subscription<T> subscribe(std::size_t capacity = 1024) const {
        Subscription<T> made(capacity);
        subscriptions_.push_back(*made.state_);
        return made;
    }

    /// See `to_wait()`.
    [[nodiscard]] Wait as_wait() const noexcept { return Wait(*this); }
    /// See `first_of()`.
    [[nodiscard]] Wait as_receiver() const noexcept { return Wait(*this); }

private:
    using State = typename Subscription<T>::State;

    void take_over(Signal& other) noexcept {
        waiters_.take_all(other.waiters_);
        subscriptions_.take_all(other.subscriptions_);
    }
    void abandon() noexcept {
        while (const Wait* wait = waiters_.pop_front())
            wait->waker_.fail(detail::abandoned_error(Wait::describe()));
        while (State* subscription = subscriptions_.pop_front()) subscription->queue.close();
    }

    mutable detail::List<Wait> waiters_;
    mutable detail::List<State> subscriptions_;
};

}  // namespace weft
