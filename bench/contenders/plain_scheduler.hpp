#pragma once

#include <deque>
#include <vector>

#include "contenders/wait_lists.hpp"
#include "work/game_of.hpp"
#include "work/stackful_scripts.hpp"

namespace bench {

/// The scheduler that one writes for a library that only switches: an array of ready tasks, each resumed in
/// turn. `Fiber` offers start(body), resume(), suspend(), is_done() and unwind(), and can be started again.
template <class Fiber>
class PlainScheduler {
public:
    struct Self : Waiting<Self> {
        PlainScheduler* scheduler = nullptr;
        Fiber fiber;

        WaitLists<Self>& waits() { return scheduler->waits_; }
        [[gnu::always_inline]] auto suspend() { return fiber.suspend(); }
        [[gnu::always_inline]] auto next_frame() {
            scheduler->ready_.push_back(this);
            return suspend();
        }
        template <class Body>
        void spawn(Body body) {
            scheduler->spawn(body);
        }
        void set(typename WaitLists<Self>::Signal& signal) { scheduler->set(signal); }
    };
    using Handle = Self*;
    using Signal = typename WaitLists<Self>::Signal;

    ~PlainScheduler() {
        for (Self& task : tasks_) task.fiber.unwind();
    }

    template <class Body>
    Handle spawn(Body body) {
        if (free_.empty()) free_.push_back(&tasks_.emplace_back());
        Self* task = free_.back();
        free_.pop_back();
        task->scheduler = this;
        task->fiber.start([task, body] { return body(*task); });
        if (task->fiber.is_done()) free_.push_back(task);
        return task;
    }

    void tick() {
        waits_.advance([this](Self& task) { ready_.push_back(&task); });
        running_.swap(ready_);
        for (Self* task : running_) {
            if (!task->fiber.is_done()) task->fiber.resume();
            if (task->fiber.is_done()) free_.push_back(task);
        }
        running_.clear();
    }

    void set(Signal& signal) { ready_.push_back(&waits_.fire(signal)); }
    /// The task's slot is freed when its wait comes up.
    void stop(Handle task) { task->fiber.unwind(); }
    void settle() {}

private:
    std::deque<Self> tasks_;
    std::vector<Self*> free_;
    std::vector<Self*> ready_;
    std::vector<Self*> running_;
    WaitLists<Self> waits_;
};

template <class Runtime>
using StackfulGame = GameOf<Runtime, StackfulScripts<typename Runtime::Self, typename Runtime::Signal>>;

/// A counter for SequenceOf that hands its number over in a shared variable.
template <class Fiber>
class FiberCounter {
public:
    FiberCounter() {
        fiber_.start([this] {
            for (;; ++value_) fiber_.suspend();
        });
    }
    ~FiberCounter() { fiber_.unwind(); }

    void advance() { fiber_.resume(); }
    [[nodiscard]] std::uint64_t value() const { return value_; }

private:
    Fiber fiber_;
    std::uint64_t value_ = 0;
};

}  // namespace bench
