// Scripts and C++20 coroutines waiting for each other.

#include "support/fixture.hpp"
#include "support/game_memory.hpp"

#include <weft/await.hpp>

#include <array>
#include <thread>

using namespace weft;
using namespace weft::test;

namespace {

// A C++20 coroutine that owns its frame. A lazy one begins when it is awaited.
template <class Start>
struct Job {
    struct promise_type {
        struct Return : std::suspend_always {
            static std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
                return self.promise().caller;
            }
        };

        Job get_return_object() { return Job(std::coroutine_handle<promise_type>::from_promise(*this)); }
        static Start initial_suspend() noexcept { return {}; }
        static Return final_suspend() noexcept { return {}; }
        void return_value(int given) noexcept { value = given; }
        void unhandled_exception() noexcept { error = std::current_exception(); }

        std::coroutine_handle<> caller = std::noop_coroutine();
        std::exception_ptr error;
        int value = 0;
    };

    explicit Job(std::coroutine_handle<promise_type> own) noexcept : frame(own) {}
    Job(Job&& other) noexcept : frame(std::exchange(other.frame, nullptr)) {}
    ~Job() {
        if (frame) frame.destroy();
    }

    [[nodiscard]] bool await_ready() const noexcept { return frame.done(); }
    [[nodiscard]] std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const noexcept {
        return frame.promise().caller = caller, frame;
    }
    int await_resume() const {
        return frame.promise().error ? (std::rethrow_exception(frame.promise().error), 0)
                                     : frame.promise().value;
    }

    std::coroutine_handle<promise_type> frame;
};
using Eager = Job<std::suspend_never>;
using Lazy = Job<std::suspend_always>;

template <class Kind = Eager, class Handle>
Kind value_of(Handle handle) {
    const int value = co_await handle;
    co_return value;
}

// A read into a buffer, which the test completes by hand.
struct Device {
    struct Read : std::suspend_always {
        void await_suspend(std::coroutine_handle<> waiter) const { device->waiter = waiter; }

        Device* device;
    };

    Read read(int& into) { return buffer = &into, Read{{}, this}; }
    void complete(int value) {
        *buffer = value;
        std::exchange(waiter, nullptr).resume();
    }

    std::coroutine_handle<> waiter;
    int* buffer = nullptr;
};

struct Awaiting : Fixture {
    // Reads into a local that it holds beside a guard, by way of `through`.
    template <class Through>
    void read_through(Through through) {
        const auto held = guard("held");
        int local = 0;
        through([&] { await(device.read(local), [this] { note("cancel"); }); });
        mark(std::to_string(local));
    }
    void read() {
        read_through([](const auto& function) { function(); });
    }

    Device device;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cpp20_coroutines, Awaiting)

BOOST_AUTO_TEST_CASE(on_done_is_called_once_and_in_order_however_a_script_ends) {
    std::optional<Owner> level(std::in_place);
    const std::array<Coroutine<>, 5> scripts{
        start_coroutine([] { yield_(); }), start_coroutine([] { yield_(2), yield_break(); }),
        start_coroutine(wait_for_ever), level->start_coroutine(wait_for_ever),
        start_coroutine(wait_for_ever)};
    for (std::size_t index = 0; index != scripts.size(); ++index)
        scripts[index].on_done([=, this] { note(std::to_string(index)); });
    scripts[0].on_done([this, only_moves = std::make_unique<int>()] { note("again"); });
    tick(2);
    scripts[2].stop();
    level.reset();
    scripts[0].on_done([this] { note("late"); });
    destroy_scheduler();
    BOOST_TEST(take_log() == "0 again 1 2 3 late 4");
}

BOOST_AUTO_TEST_CASE(what_on_done_throws_is_reported_and_it_cannot_wait) {
    const auto script = start_coroutine([] { yield_(); });
    script.on_done([] { yield_(); });
    script.on_done([this] { note("next"); });
    tick();
    BOOST_TEST(reported_once("outside a coroutine"));
    BOOST_TEST(take_log() == "next");
}

BOOST_AUTO_TEST_CASE(co_await_gives_a_scripts_value_or_its_error_and_does_not_hang_when_the_level_unloads) {
    std::optional<Owner> level(std::in_place);
    const Eager finished = value_of(start_coroutine([] { return yield_(), 7; }));
    const Eager failed = value_of(start_coroutine([]() -> int { yield_(), throw std::range_error("boom"); }));
    const Eager unloaded = value_of(level->start_coroutine([] { return wait_for_ever(), 0; }));
    static_cast<void>(
        value_of(start_coroutine([] { return yield_(), 0; })));  // It is destroyed while it waits.
    tick();
    level.reset();
    BOOST_TEST(finished.await_resume() == 7);
    BOOST_CHECK_THROW(failed.await_resume(), std::range_error);
    BOOST_CHECK_EXCEPTION(unloaded.await_resume(), NoValue, says("was stopped"));
}

BOOST_AUTO_TEST_CASE(co_await_of_an_operation_goes_on_on_the_schedulers_thread_even_as_that_is_destroyed) {
    const std::array<Promise<int>, 4> promises;
    const std::array jobs{value_of(promises[0].operation()), value_of(promises[1].operation()),
                          value_of(promises[2].operation())};
    static_cast<void>(value_of(promises[3].operation()));
    promises[0].set_value(1);
    std::thread([&] { promises[1].set_value(2), promises[3].set_value(4); }).join();
    BOOST_TEST((jobs[0].await_resume() == 1 && !jobs[1].await_ready()));
    tick();
    std::thread([&] { promises[2].set_value(3); }).join();
    destroy_scheduler();
    BOOST_TEST((jobs[1].await_resume() == 2 && jobs[2].await_resume() == 3));
}

BOOST_AUTO_TEST_CASE(await_takes_tasks_handles_and_what_is_ready) {
    run([&] {
        await(std::suspend_never());
        BOOST_TEST(await(value_of<Lazy>(start_coroutine([] { return yield_(3), 7; }))) == 7);
        BOOST_TEST(*await(start_coroutine([] { return yield_(), std::make_unique<int>(8); })) == 8);
        BOOST_CHECK_THROW(await(value_of<Lazy>(Coroutine<int>())), NoValue);
        mark("done");
    });
    BOOST_TEST(take_log() == "done@4");
    BOOST_CHECK_THROW(await(std::suspend_never()), UsageError);
}

BOOST_AUTO_TEST_CASE(an_awaitable_may_complete_on_another_thread) {
    const auto script = start_coroutine([this] { read(); });
    std::thread([this] { device.complete(5); }).join();
    finish(script);
    BOOST_TEST(take_log() == "5@1 ~held");
}

BOOST_AUTO_TEST_CASE(a_stop_cancels_and_unwinds_only_once_the_awaitable_has_completed) {
    const auto script = start_coroutine([this] { read(); });
    script.stop();
    tick(3);
    BOOST_TEST((take_log() == "cancel" && !script.is_done()));
    device.complete(5);
    tick();
    BOOST_TEST((take_log() == "~held" && script.status() == Status::Stopped));
}

BOOST_AUTO_TEST_CASE(a_timeout_returns_only_once_the_awaitable_has_completed) {
    start_coroutine([this] {
        read_through([](const auto& function) { static_cast<void>(with_timeout(dt, function)); });
    });
    tick(3);
    device.complete(5);
    tick();
    BOOST_TEST(take_log() == "cancel 5@4 ~held");
}

BOOST_AUTO_TEST_CASE(a_destructor_unwinds_a_script_whose_cancel_completes_at_once) {
    start_coroutine([this] {
        const auto held = guard("held");
        int local = 0;
        await(device.read(local), [this] { device.complete(0); });
    });
    destroy_scheduler();
    BOOST_TEST(take_log() == "~held");
}

BOOST_AUTO_TEST_CASE(a_destructor_unwinds_a_script_that_awaits_the_end_of_another_that_it_stops) {
    int unwound = 0;
    const auto script = [&] {
        const OnExit witness([&] { ++unwound; });
        await(value_of<Lazy>(weft::start_coroutine([] { return yield_(9.0), 5; })));
    };
    Owner().start_coroutine(script);
    BOOST_TEST(unwound == 1);
    start_coroutine(script);
    destroy_scheduler();
    BOOST_TEST(unwound == 2);
}

BOOST_AUTO_TEST_CASE(an_awaitable_that_destroys_its_continuation_is_abandoned) {
    const auto script = start_coroutine([this] { read(); });
    device.waiter.destroy();
    finish(script);
    BOOST_TEST(reported_once("awaitable was destroyed"));
}

BOOST_AUTO_TEST_CASE(
    a_script_that_is_given_up_keeps_its_stack_and_its_callers_until_the_awaitable_has_completed) {
    GameMemory memory;
    int reports = 0;
    int destroyed = 0;
    {
        Scheduler doomed(
            {.on_error = [&](const ErrorReport&) { ++reports; }, .memory = &memory, .stack_memory = &memory});
        Owner other(doomed);
        other.start_coroutine([&] {
            const OnExit witness([&] { ++destroyed; });
            int local = 0;
            when_all([&] { static_cast<void>(other.call([&] { await(device.read(local)); })); });
        });
    }
    BOOST_TEST((reports == 3 && destroyed == 0 && memory.bytes != 0));
    std::thread([this] { device.complete(5); }).join();
    BOOST_TEST(memory.bytes == 0U);
}

BOOST_AUTO_TEST_CASE(the_caller_of_a_call_that_is_given_up_waits_for_the_awaitable) {
    std::optional<Owner> other(std::in_place);
    start_coroutine(
        [&] { read_through([&](const auto& function) { static_cast<void>(other->call(function)); }); });
    other.reset();
    tick(2);
    BOOST_TEST(reported_once("given up"));
    device.complete(5);
    tick();
    BOOST_TEST(take_log() == "cancel 5@3 ~held");
}

namespace {

// Gives a permit, which is back when its last copy goes.
struct Take : Device::Read {
    [[nodiscard]] std::shared_ptr<int> await_resume() const {
        return {device->buffer, [](int* out) { *out = 0; }};
    }
};

}  // namespace

BOOST_AUTO_TEST_CASE(an_awaitable_that_completed_before_the_stop_gives_its_value) {
    Event key;
    int local = 0;
    const auto script = start_coroutine([&] {
        return first_of([&] { return await(device.read(local), [this] { note("cancel"); }), local; }, key);
    });
    key.set();
    device.complete(5);
    tick();
    BOOST_TEST((std::get<0>(script.value()) == 5 && take_log() == ""));
}

BOOST_AUTO_TEST_CASE(an_awaitable_that_completes_too_late_still_gets_its_await_resume) {
    int permits_out = 0;
    const auto script =
        start_coroutine([&] { return with_timeout(dt, [&] { await(Take{device.read(permits_out)}); }); });
    tick(3);
    device.complete(1);
    finish(script);
    BOOST_TEST((!script.value() && permits_out == 0));

    auto level = std::make_unique<Owner>();
    level->start_coroutine([&] { await(Take{device.read(permits_out)}); });
    level.reset();
    BOOST_TEST(reported_once("given up"));
    device.complete(1);
    BOOST_TEST(permits_out == 0);
}

// The handle is never destroyed, which a leak checker would report.
BOOST_AUTO_TEST_CASE(a_scheduler_outlasts_the_work_of_a_script_that_it_gives_up,
                     *boost::unit_test::enable_if<!sanitized>()) {
    std::atomic<int> stage = 0;
    start_coroutine([&] {
        int local = 0;
        const auto work = run_in_background([&](JobControl& control) {
            while (!control.stop_requested()) std::this_thread::yield();
            stage = local + 1;
        });
        await(device.read(local));
    });
    destroy_scheduler();
    BOOST_TEST((stage == 1 && reported_once("given up")));
    device.complete(5);
}

BOOST_AUTO_TEST_CASE(a_completed_await_does_not_run_on_without_its_object) {
    for (const bool calls : {false, true}) {
        auto ghost = scheduler.create<Behaviour>();
        int permits_out = 0;
        const auto haunt = [&] { await(Take{device.read(permits_out)}), note("ran on"); };
        const auto script = start_coroutine(
            [&] { return calls ? ghost->call(haunt) : run_while([&] { return bool(ghost); }, haunt); });
        device.complete(1);
        ghost->destroy();
        finish(script);
        BOOST_TEST((!script.value() && take_log() == "" && permits_out == 0));
    }
}

BOOST_AUTO_TEST_SUITE_END()
