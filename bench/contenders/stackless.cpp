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
    [[gnu::always_inline]] Suspend suspend() { return {{}, this}; }
    [[nodiscard]] bool is_done() const { return !root_.handle(); }
    void unwind() { root_ = Task(); }

private:
    Task root_;
    std::coroutine_handle<> innermost_;
};

using Runtime = PlainScheduler<TaskChain>;

using Self = Runtime::Self;
using Signal = Runtime::Signal;

/// The Player of work/level.hpp, with every function that waits turned into a coroutine.
class TaskPlayer {
public:
    TaskPlayer(Self& self, std::uint32_t id, Signal& cue) : self_(self), who_(actor(id)), cue_(cue) {}

    Task play() {
        co_await self_.sleep(who_.delay.seconds);
        co_return co_await role();
    }

private:
    Task role() {
        switch (who_.role) {
            case Role::Bullet: return bullet();
            case Role::Lamp: return lamp();
            case Role::Door: return door();
            case Role::Patrol: return patrol();
            case Role::Sentry: return sentry();
            case Role::Turret: return turret();
            case Role::Spawner: return spawner();
            case Role::Talker: return talker();
            case Role::Pickup: return pickup();
            case Role::Trap: return trap();
            case Role::Director: return director();
            case Role::Boss: break;
        }
        return boss();
    }

    static Task spark(Self& self, std::uint32_t id, std::uint64_t end) {
        while (frame_number < end) co_await self.next_frame();
        tally.add(id + 26);
        co_return 0;
    }

    static Task pan(Self& self, std::uint32_t id, std::uint64_t end, Self::Child& done) {
        while (frame_number < end) co_await self.next_frame();
        tally.add(id + 36);
        self.set(done);
        co_return 0;
    }

    Task walk(std::uint32_t steps) {
        for (std::uint32_t step = 0; step < steps; ++step) {
            co_await self_.next_frame();
            who_.act(1);
        }
        co_return 0;
    }

    Task turn() {
        co_await self_.next_frame();
        who_.act(2);
        co_await self_.next_frame();
        who_.act(3);
        co_return 0;
    }

    Task animate(std::uint32_t frames) {
        who_.ask_for_cue(frames);
        co_await self_.wait(cue_);
        who_.act(cue_.consume() ? 4 : 0);
        co_return 0;
    }

    Task find_path() {
        who_.ask_for_cue(2);
        co_await self_.race(cue_, 1);
        who_.act(cue_.consume() ? 5 : 0);
        co_return 0;
    }

    Task travel(std::uint32_t steps) {
        co_await find_path();
        co_await turn();
        co_await walk(steps);
        co_await self_.sleep(who_.pause.seconds);
        who_.act(6);
        co_return 0;
    }

    Task shoot() {
        co_await self_.next_frame();
        who_.act(7);
        co_await self_.sleep(seconds_for(3));
        who_.act(8);
        co_return 0;
    }

    Task burst() {
        for (int shot = 0; shot < 3; ++shot) co_await shoot();
        co_await self_.until(in_frames(2));
        who_.act(9);
        co_return 0;
    }

    Task attack() {
        co_await turn();
        co_await burst();
        co_await animate(4);
        co_await self_.next_frame();
        who_.act(10);
        co_return 0;
    }

    Task engage() {
        co_await travel(4);
        co_await attack();
        co_await self_.race(cue_, seconds_for(3));
        who_.act(cue_.consume() ? 0 : 11);
        co_return 0;
    }

    Task bullet() {
        for (;;) {
            for (std::uint32_t step = 0; step < 2 * who_.pause.frames; ++step) {
                co_await self_.next_frame();
                who_.act(12);
            }
            co_await self_.sleep(who_.pause.seconds);
            who_.act(13);
        }
    }

    Task lamp() {
        for (;;) {
            co_await self_.sleep(who_.pause.seconds);
            who_.act(14);
            co_await self_.next_frame();
            who_.act(15);
            co_await self_.sleep(seconds_for(2));
            who_.act(16);
        }
    }

    Task door() {
        for (;;) {
            who_.ask_for_cue(who_.period.frames);
            co_await self_.wait(cue_);
            who_.act(cue_.consume() ? 17 : 0);
            for (int opened = 0; opened < 6; ++opened) {
                co_await self_.next_frame();
                who_.act(18);
            }
            co_await self_.until(in_frames(who_.pause.frames));
            who_.act(19);
            for (int closed = 0; closed < 6; ++closed) {
                co_await self_.next_frame();
                who_.act(20);
            }
        }
    }

    Task patrol() {
        for (;;) {
            co_await travel(who_.pause.frames);
            co_await self_.sleep(who_.period.seconds);
            who_.act(21);
        }
    }

    Task sentry() {
        for (;;) {
            co_await self_.until(in_frames(who_.period.frames));
            who_.act(22);
            co_await turn();
            co_await self_.race(cue_, who_.pause.seconds);
            who_.act(cue_.consume() ? 0 : 23);
        }
    }

    Task turret() {
        for (;;) {
            co_await self_.until(in_frames(who_.pause.frames));
            who_.act(24);
            co_await burst();
            co_await self_.sleep(who_.period.seconds);
            who_.act(25);
        }
    }

    Task spawner() {
        for (;;) {
            self_.spawn([this](Self& child) { return spark(child, who_.id, frame_number + child_frames); });
            co_await self_.sleep(who_.pause.seconds);
            who_.act(27);
        }
    }

    Task talker() {
        for (;;) {
            for (int word = 0; word < 5; ++word) {
                co_await self_.sleep(seconds_for(2));
                who_.act(28);
            }
            who_.ask_for_cue(who_.pause.frames);
            co_await self_.race(cue_, 5);
            who_.act(cue_.consume() ? 29 : 0);
            co_await animate(3);
        }
    }

    Task pickup() {
        for (;;) {
            co_await self_.until(in_frames(who_.pause.frames));
            who_.act(30);
            for (int faded = 0; faded < 4; ++faded) {
                co_await self_.next_frame();
                who_.act(31);
            }
            who_.ask_for_cue(who_.period.frames);
            co_await self_.wait(cue_);
            who_.act(cue_.consume() ? 32 : 0);
        }
    }

    Task trap() {
        for (;;) {
            who_.ask_for_cue(who_.pause.frames);
            co_await self_.wait(cue_);
            who_.act(cue_.consume() ? 33 : 0);
            co_await self_.next_frame();
            who_.act(34);
            co_await animate(2);
            co_await self_.sleep(who_.pause.seconds);
            who_.act(35);
        }
    }

    Task director() {
        for (Self::Child camera;;) {
            const auto is_over = in_frames(child_frames);
            const auto is_next_scene = in_frames(child_frames + who_.pause.frames);
            self_.spawn(
                [&](Self& child) { return pan(child, who_.id, frame_number + child_frames, camera); });
            co_await self_.next_frame();
            who_.act(37);
            co_await self_.join(camera);
            const bool has_waited = is_over();
            co_await self_.until(is_next_scene);
            who_.act(has_waited ? 38 : 0);
        }
    }

    Task boss() {
        for (;;) {
            co_await engage();
            co_await self_.sleep(who_.pause.seconds);
            who_.act(39);
        }
    }

    Self& self_;
    Actor who_;
    Signal& cue_;
};

/// StackfulScripts, with every function that waits turned into a coroutine.
struct Scripts {
    static Task busy(Self& self, std::uint32_t id) {
        for (;;) {
            co_await self.next_frame();
            tally.add(id);
        }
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

    static Task race(Self& self, std::uint32_t id, Signal* signal) {
        for (;;) {
            co_await self.race(*signal, timeout_seconds(id));
            tally.add(signal->consume() ? id : 2 * id);
        }
    }

    static Task level(Self& self, std::uint32_t id, Signal* cue) {
        TaskPlayer player(self, id, *cue);
        co_return co_await player.play();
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

    static Task woken(Self& self, std::uint32_t id, Signal* signal) {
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

    static Task keep_watch(Self& self, Actor who, std::uint64_t due) {
        for (;; due += who.period.frames) {
            co_await self.until([due] { return frame_number >= due; });
            tally.add(who.id);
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
