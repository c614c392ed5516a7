#include "support/fixture.hpp"

#include <weft/save.hpp>

using namespace weft;
using namespace weft::test;

namespace {

using Paths = std::vector<std::string>;

struct Saving : Fixture {
    template <class F>
    Coroutine<> play(F script) {
        // Under a sanitizer, a copy of the deepest JSON needs more than the usual stack.
        return running = start_coroutine({.stack_size = 2 << 20}, [this, script] { progress.run(script); });
    }
    // Quits, and loads.
    template <class F>
    Coroutine<> reload(F script) {
        const std::string text = progress.to_json();
        running.stop();
        progress = Progress::from_json(text);
        return play(script);
    }
    void effect(const char* word) {
        step(word, [&] { mark(word); });
    }

    Progress progress;
    Coroutine<> running;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(steps, Saving)

BOOST_AUTO_TEST_CASE(finished_steps_give_their_values_at_once_and_waits_keep_what_they_had_left) {
    const auto script = [&] {
        const int fee = step("haggle", [&] { return effect("talk"), 40; });
        step("fight", [&] { step("wave", 1.0), step("pause", 30); });
        mark(std::to_string(fee));
    };
    play(script);
    tick(20);
    BOOST_TEST((progress.positions() == Paths{"fight/wave"}));
    BOOST_TEST(scheduler.snapshot().at(0).position == "fight/wave");
    std::ostringstream dump;
    scheduler.dump(dump);
    BOOST_TEST(dump.str().find("fight/wave") != std::string::npos);
    BOOST_TEST(progress.to_json().find("talk") == std::string::npos);
    reload(script);
    tick(50);
    finish(reload(script));
    BOOST_TEST(take_log() == "talk@0 40@90");
    BOOST_TEST((reload(script).is_done() && progress.is_done() && take_log().empty()));
}

BOOST_AUTO_TEST_CASE(a_step_that_is_stopped_or_throws_is_not_finished_and_keeps_what_it_had_done) {
    bool fails = true;
    const auto script = [&] {
        step("a", [&] { effect("first"), step("rest", 10); });
        step("b", [&] { effect("second"), fails ? throw std::runtime_error("no") : 0; });
        step("c", [] { static_cast<void>(try_yield(9.0)); });
    };
    play(script);
    tick(4);
    running.stop();
    tick(100);
    BOOST_TEST(finish(reload(script)) == 110U);
    BOOST_CHECK_THROW(running.value(), std::runtime_error);
    BOOST_TEST(reported_once("no"));
    fails = false;
    play(script).stop();
    BOOST_TEST((progress.positions() == Paths{"c"}));
    BOOST_TEST(take_log() == "first@0 second@110");
}

BOOST_AUTO_TEST_CASE(a_patch_may_add_remove_reorder_and_rename_steps) {
    play([&] {
        effect("a"), effect("b"), step("in", [&] { effect("gone"), effect("old"), step("rest", 10); });
    });
    tick(4);
    take_log();
    finish(reload([&] {
        effect("b"), effect("added"), effect("a"), step("in", [&] { effect("new"), step("rest", 99); });
    }));
    BOOST_TEST(take_log() == "added@4 new@4");
    BOOST_TEST(scheduler.frame() == 10U);
    BOOST_TEST((progress.unused() == Paths{"in/gone", "in/old"}));
}

BOOST_AUTO_TEST_CASE(a_value_that_no_longer_fits_its_type_names_its_step) {
    const auto check = [&]<class Now>(auto before, Now /*now*/, bool fits) {
        progress = {};
        play([&] { step("quest", [&] { step("fee", [&] { return before; }), wait_for_ever(); }); });
        const auto patched = reload([] { step("quest", [] { step("fee", [] { return Now(); }); }); });
        if (fits) return patched.value();
        BOOST_CHECK_EXCEPTION(patched.value(), SaveError, says("'quest/fee'"));
    };
    check(40, 0.0, true);
    check(0.1, 0.0F, true);
    check(40, std::string(), false);
    check(2.5, 0, false);
    check(1e30, 0, false);
    check(-1, std::uint64_t{}, false);
    check(std::vector{1, 300}, std::vector<std::uint8_t>(), false);
    check(1, std::optional<int>(), false);
}

BOOST_AUTO_TEST_CASE(names_and_values_come_back_exactly) {
    const std::string awkward = std::string("\"},\\\n/\xc3\xa9\xf0\x9f\x8e\xae") + '\0';
    auto values = std::tuple(awkward, 0.1 + 0.2, 5e-324, UINT64_MAX, INT64_MIN,
                             std::map<std::string, bool>{{awkward, true}});
    play([&] {
        step(awkward, [&] { return values; }), step("none", [] { return std::optional<int>(); }),
            wait_for_ever();
    });
    reload([&] {
        BOOST_TEST((step(awkward, [] { return decltype(values)(); }) == values));
        BOOST_TEST(!step("none", [] { return std::optional(1); }));
    }).value();
}

BOOST_AUTO_TEST_CASE(a_value_that_json_cannot_hold_fails_its_own_step_and_no_later_save) {
    nlohmann::json deep;
    for (int level = 0; level < 252; ++level) deep = nlohmann::json::array({std::move(deep)});
    play([&] {
        BOOST_CHECK_EXCEPTION(step("nan", [] { return std::vector{std::nan("")}; }), SaveError,
                              says("'nan'"));
        BOOST_CHECK_EXCEPTION(step("text", [] { return std::string("\xed\xa0\x80"); }), SaveError,
                              says("UTF-8"));
        BOOST_CHECK_EXCEPTION(step("\xff", [] {}), SaveError, says("UTF-8"));
        BOOST_CHECK_EXCEPTION(step("deeper", [&] { return nlohmann::json::array({deep}); }), SaveError,
                              says("256"));
        step("deep", [&] { return deep; });
        step("for ever", HUGE_VAL);
    });
    BOOST_TEST(Progress::from_json(progress.to_json()).to_json() == progress.to_json());
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_repeat_saves_as_small_after_many_turns_as_after_one) {
    play([] { repeat("patrol", 1000, [](int& lap) { return step("walk", 1), ++lap < 9000; }); });
    tick();
    const std::size_t size = progress.to_json().size();
    tick(2000);
    BOOST_TEST(progress.to_json().size() == size);
    running.stop();
}

BOOST_AUTO_TEST_CASE(misuse_is_refused_and_outside_a_run_steps_just_run) {
    const auto same = [] { step("x", [] {}); };
    play([&] {
        BOOST_CHECK_EXCEPTION(progress.run([] {}), UsageError, says("being run"));
        for (int turn = 0; turn < 2; ++turn) when_all([] { step("y", 1); });
        BOOST_CHECK_EXCEPTION(when_all(same, same), UsageError, says("'x'"));
    });
    finish(running);
    BOOST_CHECK_THROW(progress.run([] {}), UsageError);
    BOOST_TEST(step("a", [] { return 1; }) + repeat("b", 0, [](int& n) { return ++n < 3; }) == 4);
    BOOST_TEST(run([] { step("c", 3), step_over("d", 0.05, [](double) {}); }) == 8U);
}

BOOST_AUTO_TEST_CASE(the_check_names_the_frame_and_the_step_of_a_mistake) {
    const auto outside = [](int& gold) { step("a", 2), ++gold, step("b", 2); };
    BOOST_CHECK_EXCEPTION(check_saves(0, outside), SaveError,
                          says("frame 2, in step 'b', changes the world"));
    const auto plain_wait = [](int& gold) { step("a", [] { yield_(3); }), step("b", [&] { ++gold; }); };
    BOOST_CHECK_EXCEPTION(check_saves(0, plain_wait), SaveError,
                          says("frame 1, in step 'a', plays differently"));
}

BOOST_AUTO_TEST_SUITE_END()
