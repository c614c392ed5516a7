#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "work/script.hpp"

namespace bench {

inline constexpr double no_deadline = -1;

/// The waits in game time that no C++ peer brings with it: timers in a binary heap, conditions polled with
/// no switch, and signals. `Task` has a `double deadline`.
template <class Task>
class WaitLists {
public:
    struct Signal {
        Task* waiter = nullptr;

        bool consume() { return std::exchange(waiter, nullptr) == nullptr; }
    };

    void add_timer(Task& task, double seconds) {
        task.deadline = now_ + seconds;
        timers_.push_back({task.deadline, &task});
        std::push_heap(timers_.begin(), timers_.end());
    }

    /// A small predicate is copied into the list, so polling it does not touch the task's stack.
    void add_poll(Task& task, std::function<bool()> predicate) {
        polls_.push_back({std::move(predicate), &task});
    }

    void add_race(Task& task, Signal& signal, double seconds) {
        signal.waiter = &task;
        add_timer(task, seconds);
    }

    /// Returns the task to wake. Its timer stays in the heap until half of them are stale, which is cheaper
    /// than keeping every timer's position up to date.
    Task& fire(Signal& signal) {
        Task& task = *std::exchange(signal.waiter, nullptr);
        if (std::exchange(task.deadline, no_deadline) == no_deadline) return task;
        if (++stale_ > timers_.size() / 2) {
            std::erase_if(timers_, [](const Timer& timer) { return timer.is_stale(); });
            std::make_heap(timers_.begin(), timers_.end());
            stale_ = 0;
        }
        return task;
    }

    template <class Wake>
    void advance(Wake wake) {
        now_ += frame_seconds;
        while (!timers_.empty() && timers_.front().deadline <= now_) {
            std::pop_heap(timers_.begin(), timers_.end());
            const Timer due = timers_.back();
            timers_.pop_back();
            if (due.is_stale()) {
                --stale_;
            } else {
                due.task->deadline = no_deadline;
                wake(*due.task);
            }
        }
        std::erase_if(polls_, [&](const Poll& poll) {
            const bool ready = poll.predicate();
            if (ready) wake(*poll.task);
            return ready;
        });
    }

private:
    struct Timer {
        double deadline;
        Task* task;

        [[nodiscard]] bool is_stale() const { return task->deadline != deadline; }
        bool operator<(const Timer& other) const { return deadline > other.deadline; }  // Earliest on top.
    };
    struct Poll {
        std::function<bool()> predicate;
        Task* task;
    };

    double now_ = 0;
    std::vector<Timer> timers_;
    std::size_t stale_ = 0;
    std::vector<Poll> polls_;
};

/// The waits that scripts call, for a `Task` with waits(), suspend(), spawn() and set(). Each returns what
/// suspend() does, which a stackless script awaits.
template <class Task>
struct Waiting {
    /// Set by the child as it ends.
    using Child = typename WaitLists<Task>::Signal;

    double deadline = no_deadline;

    [[gnu::always_inline]] auto sleep(double seconds) {
        task().waits().add_timer(task(), seconds);
        return task().suspend();
    }
    template <class Predicate>
    [[gnu::always_inline]] auto until(const Predicate& predicate) {
        task().waits().add_poll(task(), predicate);
        return task().suspend();
    }
    [[gnu::always_inline]] auto wait(typename WaitLists<Task>::Signal& signal) {
        signal.waiter = &task();
        return task().suspend();
    }
    [[gnu::always_inline]] auto race(typename WaitLists<Task>::Signal& signal, double seconds) {
        task().waits().add_race(task(), signal, seconds);
        return task().suspend();
    }
    template <class Body>
    void fork(Child& child, Body body) {
        task().spawn([&child, body](Task& self) {
            body(self);
            self.set(child);
        });
    }
    [[gnu::always_inline]] auto join(Child& child) { return wait(child); }

private:
    Task& task() { return static_cast<Task&>(*this); }
};

}  // namespace bench
