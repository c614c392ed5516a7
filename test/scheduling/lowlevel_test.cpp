// The calls that custom waits and locks are built from.

#include "support/fixture.hpp"
#include "support/threads.hpp"

using namespace weft;
using namespace weft::test;

namespace {

// A wait that does with its waker what it is told.
struct Asking {
    static bool ready() noexcept { return false; }
    void park(Waker waker) const { ask(waker); }
    void withdraw() noexcept { ++withdrawals; }

    std::function<void(Waker)> ask;
    int withdrawals = 0;
};

struct Token final : Holding {
    explicit Token(const void* kind) noexcept : Holding(kind) {}
    void on_given_up() noexcept override { is_lost = true; }

    bool is_lost = false;
};

static_assert(SmallPredicate<bool (*)()> && !SmallPredicate<std::function<bool()>>);

}  // namespace

BOOST_FIXTURE_TEST_SUITE(lowlevel, Fixture)

BOOST_AUTO_TEST_CASE(each_request_wakes_when_it_says_and_the_last_one_counts) {
    const auto child = start_coroutine([] { yield_(7); });
    const std::pair<const char*, std::function<void(Waker)>> requests[] = {
        {"after", [](Waker waker) { waker.wake_after(ClockId::Unscaled, 3 * dt); }},
        {"at", [](Waker waker) { waker.wake_at(ClockId::Game, own_time(ClockId::Game) + 5 * dt); }},
        {"in", [](Waker waker) { waker.wake_in(Phase::LateUpdate); }},
        {"end", [&](Waker waker) { waker.wake_on_end(child); }},
        {"replaced", [](Waker waker) { waker.wake_after_frames(1), waker.wake_after_frames(9); }},
        {"here", [](Waker waker) { waker.wake_here(); }},
    };
    for (const auto& request : requests) {
        start_coroutine([&] { yield_(Asking{request.second}), mark(request.first); });
    }
    tick(9);
    BOOST_TEST(take_log() == "here@1 in@1 after@3 at@5 end@7 replaced@9");
}

BOOST_AUTO_TEST_CASE(wake_here_from_another_thread_is_a_wake_in_the_next_update) {
    Waker kept;
    const auto script = start_coroutine([&] { yield_(Asking{[&](Waker waker) { kept = waker; }}); });
    on_another_thread([&] { kept.wake_here(); });
    BOOST_TEST(!script.is_done());
    BOOST_TEST(finish(script) == 1U);
}

BOOST_AUTO_TEST_CASE(an_urgent_failure_ends_a_suspension_that_needs_more) {
    for (const bool is_urgent : {false, true}) {
        const auto child = start_coroutine([] { yield_(), throw std::runtime_error("boom"); });
        const std::uint64_t began = frame();
        const std::uint64_t ended = run([&] {
            Asking on_child{[&](Waker waker) { waker.wake_on_end(child, is_urgent); }};
            const WaitForFrames slow(5);
            const WaitRef waits[] = {on_child, slow};
            suspend_on(waits, 2, 2);
        });
        BOOST_TEST(ended - began == (is_urgent ? 1U : 5U));
        BOOST_TEST(reported_once("boom"));
    }
}

BOOST_AUTO_TEST_CASE(a_wait_may_ask_to_be_ended_by_a_skip) {
    Asking wait{[](Waker waker) { waker.also_wake_on_skip(); }};
    const auto scene = start_coroutine([&] { yield_(wait); });
    tick(2);
    BOOST_TEST(!scene.is_done());
    scene.skip();
    BOOST_TEST((scene.is_done() && wait.withdrawals == 1));
}

BOOST_AUTO_TEST_CASE(suspend_unless_stopped_returns_the_stop_and_the_winner) {
    Asking never{[](Waker) {}};
    const auto script = start_coroutine([&] {
        const WaitForFrames soon(2);
        const WaitRef waits[] = {never, soon};
        const WaitOutcome outcome = suspend_unless_stopped(waits, 2, 1);
        BOOST_TEST((outcome.end == WaitEnd::Ended && outcome.index == 1));
        BOOST_CHECK_THROW(throw_stop(), UsageError);
        if (suspend_unless_stopped(never) == WaitEnd::Stopped) note("told");
        throw_stop();
    });
    tick(3);
    script.stop();
    BOOST_TEST((take_log() == "told" && script.status() == Status::Stopped && never.withdrawals == 2));
}

BOOST_AUTO_TEST_CASE(holdings_are_found_by_kind_and_told_if_their_coroutine_is_given_up) {
    const char kind = 0;
    Token older(&kind), newer(&kind), dropped(&kind), other(nullptr);
    const auto script = start_coroutine([&] {
        for (Token* token : {&older, &newer, &dropped, &other}) token->attach();
        dropped.detach();
        BOOST_TEST(Holding::newest(&kind) == &newer);
        for (;;) static_cast<void>(try_yield());
    });
    BOOST_TEST(Holding::newest(&kind) == nullptr);
    script.stop();
    BOOST_TEST((older.is_lost && newer.is_lost && other.is_lost && !dropped.is_lost));
    BOOST_TEST(reported_once("given up"));
}

BOOST_AUTO_TEST_CASE(keys_tell_coroutines_of_different_schedulers_apart) {
    Scheduler other;
    const auto here = start_coroutine(this_coroutine_key);
    const auto there = other.start_coroutine(this_coroutine_key);
    BOOST_TEST((here.value().id == there.value().id && here.value() != there.value()));
    BOOST_TEST((this_coroutine_key() == CoroutineKey()));
}

BOOST_AUTO_TEST_CASE(an_error_sink_reports_at_once_here_and_in_the_next_update_from_elsewhere) {
    BOOST_TEST(Scheduler::find_current() == &scheduler);
    const ErrorSink sink = ErrorSink::current();
    BOOST_TEST((sink && !ErrorSink()));
    sink.report("a test", std::make_exception_ptr(std::runtime_error("near")));
    BOOST_TEST(reported_once("near"));
    on_another_thread([&] { sink.report("a test", std::make_exception_ptr(std::runtime_error("far"))); });
    BOOST_TEST(take_reports() == "");
    tick();
    BOOST_TEST(reported_once("far"));
}

BOOST_AUTO_TEST_SUITE_END()
