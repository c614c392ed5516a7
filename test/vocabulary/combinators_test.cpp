#include "support/fixture.hpp"

#include <array>
#include <memory>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(combinators, Fixture)

template <class T>
auto after(int frames, T value) {
    return [frames, value] {
        yield_(frames);
        return value;
    };
}

auto failing(int frames, const char* message) {
    return [frames, message] {
        if (frames != 0) yield_(frames);
        throw std::runtime_error(message);
    };
}

BOOST_AUTO_TEST_CASE(when_all_runs_any_mix_of_waits_handles_and_functions_side_by_side) {
    Event cue;
    const auto handle = start_coroutine([&] {
        yield_(20);
        cue.set();
    });
    BOOST_TEST(run([&] {
                   when_all(WaitForSeconds<>(0.5), WaitForSeconds<>(0.25), handle, cue, after(10, 1), nullptr,
                            WaitUntil{[] { return frame() == 3; }});
                   when_all();
               }) == 30U);
}

BOOST_AUTO_TEST_CASE(when_all_gives_a_tuple_or_a_vector_of_values) {
    run([] {
        auto [number, box] = when_all(after(2, 7), [] { return std::make_unique<int>(8); });
        BOOST_TEST(number + *box == 15);
        const std::vector functions{after(3, 1), after(1, 2)};
        BOOST_TEST(when_all(functions) == (std::vector{1, 2}));
        BOOST_TEST(frame() == 5U);
    });
}

BOOST_AUTO_TEST_CASE(race_gives_the_index_of_the_first_to_end_and_needs_no_fiber_for_a_wait) {
    const auto racer = start_coroutine([] {
        BOOST_TEST(race(WaitForSeconds<>(1), WaitForFrames{5}, std::chrono::hours(1)) == 1U);
        BOOST_TEST(race(WaitForEndOfFrame{}, Coroutine<>()) == 1U);
        BOOST_TEST(race(std::array{WaitForFrames{9}, WaitForFrames{8}, WaitForFrames{7}, WaitForFrames{7}}) ==
                   2U);
        BOOST_CHECK_EXCEPTION(race(std::vector<Coroutine<>>()), UsageError, says("at least one"));
    });
    BOOST_TEST(scheduler.coroutine_count() == 1U);
    BOOST_TEST(finish(racer) == 12U);
}

BOOST_AUTO_TEST_CASE(the_loser_of_a_race_is_unwound_before_it_returns_and_a_handle_is_only_waited_for) {
    const auto handle = start_coroutine(wait_for_ever);
    run([&] {
        const auto loser = [&] {
            const auto held = guard("resource");
            const OnExit fade([] { yield_(2); });
            wait_for_ever();
        };
        BOOST_TEST(race(loser, handle, after(3, 0)) == 2U);
        mark("won");
    });
    BOOST_TEST(take_log() == "~resource won@5");
    BOOST_TEST(!handle.is_done());
}

BOOST_AUTO_TEST_CASE(a_childs_error_stops_the_others_and_comes_out_and_further_errors_are_reported) {
    run([&] {
        const auto other = [&] {
            const auto held = guard("other");
            wait_for_ever();
        };
        BOOST_CHECK_EXCEPTION(when_all(failing(2, "first"), other, failing(2, "second")), std::runtime_error,
                              says("first"));
        BOOST_TEST(frame() == 2U);
        BOOST_TEST(reported_once("second"));
        BOOST_CHECK_EXCEPTION(race(other, failing(0, "at once"), other), std::runtime_error, says("at once"));
        BOOST_CHECK_THROW(with_timeout(1, failing(1, "late")), std::runtime_error);
    });
    BOOST_TEST(take_log() == "~other ~other");
}

BOOST_AUTO_TEST_CASE(stopping_the_caller_unwinds_its_children_first) {
    start_coroutine([&] {
        const auto held = guard("caller");
        when_all([&] {
            const auto own = guard("child");
            wait_for_ever();
        });
    }).stop();
    BOOST_TEST(take_log() == "~child ~caller");
}

BOOST_AUTO_TEST_CASE(with_timeout_tells_whether_time_ran_out) {
    scheduler.set_time_scale(0.5);
    run([] {
        Event never;
        BOOST_TEST(!with_timeout(0.5, never));
        BOOST_TEST(frame() == 60U);
        BOOST_TEST(!with_timeout<UnscaledTime>(0.5, after(31, 1)));
        BOOST_TEST(frame() == 90U);
        BOOST_TEST(with_timeout(1, after(3, 9)).value() == 9);
        BOOST_TEST(with_timeout(1, WaitForSeconds<>(1)));
        BOOST_TEST(!with_timeout(0, wait_for_ever));
    });
}

BOOST_AUTO_TEST_CASE(a_child_that_finished_before_with_timeout_returns_gives_its_value) {
    run([] {
        const auto same_frame = [] {
            yield_(0.5);
            yield_(30);
            return 1;
        };
        const auto shielded = [] {
            const Shield shield;
            yield_(2.0);
            return 2;
        };
        BOOST_TEST(with_timeout(1, same_frame).value() == 1);
        BOOST_TEST(with_timeout(1, shielded).value() == 2);
        BOOST_TEST(with_timeout(1, start_coroutine(same_frame)));
    });
}

BOOST_AUTO_TEST_CASE(combinators_outside_a_coroutine_start_nothing) {
    BOOST_CHECK_THROW(when_all([&] { note("ran"); }), UsageError);
    BOOST_TEST(take_log() == "");
}

BOOST_AUTO_TEST_CASE(a_race_inside_a_generators_body_is_a_scope_of_the_driver) {
    Generator<std::size_t> winners([](auto& yield) { yield(race(after(10, 0), wait_for_ever)); });
    const auto driver = start_coroutine([&] { winners.move_next(); });
    driver.pause();
    tick(20);
    driver.resume();
    BOOST_TEST(finish(driver) == 30U);
}

BOOST_AUTO_TEST_CASE(with_timeout_outlives_the_handle_that_it_was_given_and_a_break_gives_no_value) {
    auto handle = std::make_unique<Coroutine<>>(start_coroutine(wait_for_ever));
    const auto waiter = start_coroutine([&] { return with_timeout(0.1, *handle); });
    *handle = {};
    handle.reset();
    finish(waiter);
    BOOST_TEST(!waiter.value());
    run([] { BOOST_TEST(!with_timeout(1, []() -> int { yield_break(); })); });
}

BOOST_AUTO_TEST_CASE(a_script_that_a_finished_arm_leaves_behind_is_reported_once_for_its_line) {
    const auto shoot = [] { start_coroutine([] { yield_(1.0); }); };
    run([&] {
        with_timeout(5, shoot);
        when_all(shoot, shoot);
    });
    BOOST_TEST(reported_once("start it on an owner"));
    run([] {
        with_timeout(0.1, [] { start_coroutine(wait_for_ever), wait_for_ever(); });
        when_all([] { Owner().start_coroutine(wait_for_ever); });
    });
}

BOOST_AUTO_TEST_CASE(waits_of_one_frame_resume_in_the_order_in_which_they_were_made) {
    Event never;
    for (const char* name : {"a", "B", "c", "d", "E", "F", "g"}) {
        start_coroutine([&, name] {
            for (int turn = 0; turn < 2; ++turn, note(name)) {
                (name[0] < 'a') == (turn == 0) ? static_cast<void>(race(WaitForFrames(1), never)) : yield_();
            }
        });
    }
    tick(2);
    BOOST_TEST(take_log() == "a B c d E F g a B c d E F g");
}

BOOST_AUTO_TEST_SUITE_END()
