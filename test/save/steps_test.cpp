#include "saving.hpp"

#include <set>

using namespace weft;
using namespace weft::test;

namespace {

enum class Verdict : std::uint8_t { Kill, Spare, Unlisted };
NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::Kill, "kill"}, {Verdict::Spare, "spare"}})

struct Spot {
    int x = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Spot, x)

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

BOOST_AUTO_TEST_CASE(a_stop_or_an_error_that_leaves_the_script_keeps_its_position) {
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

BOOST_AUTO_TEST_CASE(matched_by_name_a_patch_may_add_remove_reorder_and_rename_steps) {
    play([&] {
        effect("a"), effect("b"), step("in", [&] { effect("gone"), effect("old"), step("rest", 10); });
    });
    tick(4);
    take_log();
    finish(reload(
        [&] {
            effect("b"), effect("added"), effect("a"), step("in", [&] { effect("new"), step("rest", 99); });
        },
        Match::ByName));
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
    check(0.5, 0.0F, true);
    check(0.1, 0.0F, false);
    check(40, std::string(), false);
    check(2.5, 0, false);
    check(1e30, 0, false);
    check(-1, std::uint64_t{}, false);
    check(std::vector{1, 300}, std::vector<std::uint8_t>(), false);
    check(1, std::optional<int>(), false);
    check(std::vector{3, 1, 2}, std::set<int>(), true);
    check(std::vector{1, 1}, std::set<int>(), false);
    check(std::vector{1, 2, 3}, std::array<int, 2>(), false);
    check(std::string("spare"), Verdict::Kill, true);
    check(std::string("recruit"), Verdict::Kill, false);
    check(std::map<std::string, int>{{"x", 1}, {"y", 2}}, Spot(), false);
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
        BOOST_CHECK_EXCEPTION(step("enum", [] { return std::vector{Verdict::Unlisted}; }), SaveError,
                              says("another value"));
        step("no ==", [] { return std::vector<Spot>(1); });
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
    const auto same = [] { step("x", 1); };
    play([&] {
        BOOST_CHECK_EXCEPTION(progress.run([] {}), UsageError, says("being run"));
        for (int turn = 0; turn < 2; ++turn) when_all([] { step("y", 1); });
        same(), with_timeout(9, same), Owner().call(same), start_coroutine(same).join();
        when_all(unsaved(same), unsaved(same));
        BOOST_CHECK_EXCEPTION(progress.forget("y"), UsageError, says("before run()"));
        BOOST_CHECK_EXCEPTION(when_all(same, same), UsageError, says("'x'"));
    });
    finish(running);
    BOOST_CHECK_THROW(progress.run([] {}), UsageError);
    BOOST_TEST(step("a", [] { return 1; }) + repeat("b", 0, [](int& n) { return ++n < 3; }) == 4);
    const std::uint64_t before = scheduler.frame();
    BOOST_TEST(run([] { step("c", 3), step_over("d", 0.05, [](double) {}); }) == before + 6);
}

BOOST_AUTO_TEST_CASE(a_stopped_step_starts_afresh_as_it_does_outside_a_run) {
    const auto brain = [&] {
        const auto attack = [&] { step("attack", [&] { step("wind up", 10), effect("strike"); }); };
        race(attack, WaitForFrames(6));
        attack();
    };
    const std::uint64_t plain = run(brain);
    BOOST_TEST(finish(play(brain)) == 2 * plain);
    BOOST_TEST(take_log() == "strike@16 strike@32");
}

BOOST_AUTO_TEST_CASE(a_level_may_be_unloaded_in_any_order_and_then_saved) {
    std::optional<Owner> npc(std::in_place);
    const auto script = [&] {
        npc->call([&] { step("walk", [&] { effect("left"), step("rest", 10); }); }), effect("back");
    };
    play(script);
    tick(4);
    npc.emplace();
    running.stop();
    finish(reload(script));
    BOOST_TEST(take_log() == "left@0 back@10");
}

BOOST_AUTO_TEST_CASE(a_caught_error_and_a_break_come_again_with_no_step_run) {
    const auto script = [&] {
        try {
            step("ferry", [&] { note("tried"), throw std::out_of_range("too poor"); });
        } catch (const std::out_of_range& error) {
            note(error.what());
        }
        step("rest", 2);
        step("bribe", [&] { note("bribed"), yield_break(); });
        effect("fight");
    };
    play(script);
    finish(reload(script));
    BOOST_TEST((progress.is_done() && reload(script).status() == Status::Finished));
    BOOST_TEST(take_log() == "tried too poor too poor bribed");
}

BOOST_AUTO_TEST_CASE(an_error_that_ends_the_script_is_not_saved_so_the_fixed_build_goes_on) {
    bool fails = true;
    const auto script = [&] {
        try {
            step("chapter", [&] {
                race(
                    [&] {
                        effect("a"),
                            step("b", [&] { step("rest", 2), fails ? throw std::logic_error("bug") : 0; });
                    },
                    [&] { step("watch", 9); });
            });
        } catch (...) {
            effect("cleanup");
            throw;
        }
        effect("end");
    };
    finish(play(script));
    BOOST_CHECK_THROW(running.value(), std::logic_error);
    fails = false;
    reload(script).value();
    BOOST_TEST(take_log() == "a@0 cleanup@2 end@2");
    static_cast<void>(take_reports());
}

BOOST_AUTO_TEST_CASE(a_child_that_uses_steps_after_its_own_has_ended_is_reported_once) {
    const auto fuse = [] { step("fuse", 2), step("boom", [] {}); };
    Progress own;
    play([&] {
        step("light", [&] {
            start_coroutine(fuse), start_coroutine(unsaved(fuse)), start_coroutine([&] { own.run(fuse); });
        });
        step("rest", 5);
    });
    finish(running);
    BOOST_TEST(reported_once("started in step 'light' uses step 'fuse'"));
    BOOST_TEST(own.is_done());
}

BOOST_AUTO_TEST_CASE(a_timed_choice_keeps_its_real_time_in_a_skip) {
    Signal<int> menu;
    play([&] {
        step("talk", 9.0),
            mark(std::to_string(step_with_timeout("menu", 5, [&] { return menu.next(); }).value_or(-1)));
    });
    running.skip();
    tick(60);
    menu.emit(2);
    tick();
    BOOST_TEST(take_log().starts_with("2@"));
}

BOOST_AUTO_TEST_SUITE_END()
