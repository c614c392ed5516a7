// C++20 coroutines under the plain scheduler, with the default allocator. Nested calls use symmetric
// transfer, and the scheduler resumes the innermost frame directly.
#include <coroutine>
#include <exception>

#include "contenders/plain_scheduler.hpp"

namespace bench {
namespace {

/// A lazy coroutine that owns its frame, and may be awaited by another.
class [[nodiscard]] Task {
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct ReturnToCaller : std::suspend_always {
        static std::coroutine_handle<> await_suspend(Handle done) noexcept { return done.promise().caller; }
    };

    struct promise_type {
        std::coroutine_handle<> caller = std::noop_coroutine();
        std::uint64_t value = 0;

        Task get_return_object() { return Task(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        ReturnToCaller final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(std::uint64_t yielded) {
            value = yielded;
            return {};
        }
        void return_value(std::uint64_t returned) { value = returned; }
        void unhandled_exception() { std::terminate(); }
    };

    explicit Task(Handle handle = {}) : handle_(handle) {}
    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Task& operator=(Task&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Task() {
        if (handle_) handle_.destroy();
    }

    [[nodiscard]] Handle handle() const { return handle_; }

    bool await_ready() noexcept { return false; }
    Handle await_suspend(std::coroutine_handle<> caller) {
        handle_.promise().caller = caller;
        return handle_;
    }
    std::uint64_t await_resume() const { return handle_.promise().value; }

private:
    Handle handle_;
};

/// A chain of Tasks, in the shape of a fiber.
class TaskChain {
public:
    struct Suspend : std::suspend_always {
        TaskChain* chain;

        void await_suspend(std::coroutine_handle<> innermost) const { chain->innermost_ = innermost; }
    };

    template <class Body>
    void start(Body body) {
        root_ = body();
        innermost_ = root_.handle();
        resume();
    }

    void resume() {
        innermost_.resume();
        if (root_.handle().done()) unwind();
    }
    Suspend suspend() { return {{}, this}; }
    [[nodiscard]] bool is_done() const { return !root_.handle(); }
    void unwind() { root_ = Task(); }

private:
    Task root_;
    std::coroutine_handle<> innermost_;
};

using Runtime = PlainScheduler<TaskChain>;

/// StackfulScripts, with every function that waits turned into a coroutine.
struct Scripts {
    using Self = Runtime::Self;

    static Task busy(Self& self, std::uint32_t id) {
        for (;;) {
            co_await self.next_frame();
            tally.add(id);
        }
    }

    static Task stay(Self& self, std::uint32_t id, int depth) {
        if (depth > 1) co_return co_await stay(self, id + 1, depth - 1);
        co_return co_await busy(self, id + 1);
    }

    static Task afresh(Self& self, std::uint32_t id, int depth) {
        for (;;) tally.add(id + co_await call_down(depth, [&self] { return self.next_frame(); }));
    }

    static Task timer(Self& self, std::uint32_t id) {
        const Actor who = actor(id);
        co_await self.sleep(who.delay.seconds);
        for (;;) {
            tally.add(id);
            co_await self.sleep(who.period.seconds);
        }
    }

    static Task polled(Self& self, std::uint32_t id) {
        const Actor who = actor(id);
        return keep_watch(self, who, who.delay.frames);
    }

    static Task race(Self& self, std::uint32_t id, Runtime::Signal* signal) {
        for (;;) {
            co_await self.race(*signal, timeout_seconds(id));
            tally.add(signal->consume() ? id : 2 * id);
        }
    }

    static Task mixed(Self& self, std::uint32_t id) {
        const Actor who = actor(id);
        co_await self.sleep(who.delay.seconds);
        co_return co_await play_role(self, who);
    }

    static Task instant(Self& /*self*/, std::uint32_t id) {
        tally.add(id);
        co_return 0;
    }

    static Task brief(Self& self, std::uint32_t id) {
        co_await self.next_frame();
        tally.add(id);
        co_return 0;
    }

    static Task guarded(Self& self, std::uint32_t id) {
        const Guard guard(id);
        for (;;) co_await self.next_frame();
    }

    static Task sleeper(Self& self, std::uint32_t id) {
        for (;;) {
            tally.add(id);
            co_await self.sleep(sleeper_seconds + actor(id).period.seconds);
        }
    }

    static Task due(Self& self, std::uint32_t id) {
        for (;;) {
            co_await self.sleep(frame_seconds / 2);
            tally.add(id);
        }
    }

    static Task woken(Self& self, std::uint32_t id, Runtime::Signal* signal) {
        for (;;) {
            co_await self.wait(*signal);
            tally.add(signal->consume() ? id : 0);
        }
    }

    static Task tween(Self& self, std::uint32_t id) {
        double& value = tweened[id];
        const double from = value;
        for (double time = 0; time < sleeper_seconds; time += frame_seconds) {
            value = from + (id - from) * (time / sleeper_seconds);
            co_await self.next_frame();
        }
        co_return 0;
    }

private:
    template <class Bottom>
    static Task call_down(int depth, Bottom bottom) {
        if (depth > 1) co_return co_await call_down(depth - 1, bottom) + 1;
        co_await bottom();
        co_return 1;
    }

    static Task play_role(Self& self, const Actor& who) {
        switch (who.role) {
            case Role::Bullet: return busy(self, who.id);
            case Role::Patrol: return patrol(self, who);
            case Role::Gunner: return gunner(self, who);
            case Role::Spawner: return spawner(self, who);
            case Role::Sentry: break;
        }
        tally.add(who.id);
        return keep_watch(self, who, frame_number + who.period.frames);
    }

    static Task keep_watch(Self& self, Actor who, std::uint64_t due) {
        for (;; due += who.period.frames) {
            co_await self.until([due] { return frame_number >= due; });
            tally.add(who.id);
        }
    }

    static Task patrol(Self& self, const Actor& who) {
        for (;;) {
            tally.add(who.id);
            co_await call_down(patrol_depth, [&] { return self.sleep(who.period.seconds); });
        }
    }

    static Task gunner(Self& self, const Actor& who) {
        for (;;) {
            for (int shot = 0; shot < volley_frames; ++shot) {
                co_await self.next_frame();
                tally.add(who.id);
            }
            co_await self.sleep(who.period.seconds);
        }
    }

    static Task spark(Self& self, std::uint32_t id, std::uint64_t end) {
        while (frame_number < end) co_await self.next_frame();
        tally.add(id);
        co_return 0;
    }

    static Task spawner(Self& self, const Actor& who) {
        for (;;) {
            self.spawn([&](Self& child) { return spark(child, who.id, frame_number + spark_frames); });
            co_await self.sleep(who.period.seconds);
        }
    }
};

class YieldingCounter {
public:
    void advance() { task_.handle().resume(); }
    [[nodiscard]] std::uint64_t value() const { return task_.await_resume(); }

private:
    static Task count() {
        for (std::uint64_t number = 1;; ++number) co_yield number;
    }

    Task task_ = count();
};

}  // namespace

Contender stackless_contender() {
    return make_contender<GameOf<Runtime, Scripts>, YieldingCounter>("stackless");
}

}  // namespace bench
