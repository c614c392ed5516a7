// A script comes back along its saved steps, or says why it cannot.

#include "saving.hpp"

#include <mutex>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(loading, Saving)

BOOST_AUTO_TEST_CASE(a_condition_that_has_changed_is_refused_and_one_that_is_remembered_is_not) {
    int gold = 120;
    const auto shop = [&](bool remembers) {
        return [&, remembers] {
            if (remembers ? remember("poor", gold < 100) : gold < 100) return effect("too poor");
            step("pay", [&] { gold -= 100; }), step("wrap", 5), effect("give");
        };
    };
    play(shop(false));
    const std::string message = refusal_of(shop(false));
    for (const char* part :
         {"made in step 'wrap'", "has step 'pay' next", "came to step 'too poor'", "remember()"})
        BOOST_TEST(has(message, part));

    gold = 120;
    progress = {};
    play(shop(true));
    finish(reload(shop(true)));
    BOOST_TEST((take_log() == "give@5" && gold == 20));
}

BOOST_AUTO_TEST_CASE(plain_waits_and_tweens_in_the_past_end_at_once_and_leave_the_world_alone) {
    double door = 0;
    int turns = 0;
    const auto script = [&] {
        yield_(0.1), tween(door, 1, 0.1), tween_with([&](double x) { door = x; }, 1, 2, 0.1);
        for ([[maybe_unused]] const double t : over(0.1)) ++turns;
        yield_(WaitUntil{[&] { return door == 2; }});
        step("slam", [&] { door = -1, turns = 0; });
        step("rest", 9), tween(door, 5, 0.05);
    };
    play(script);
    tick(28);
    reload(script);
    BOOST_TEST((door == -1 && turns == 0));
    finish(running);
    BOOST_TEST(door == 5);
}

BOOST_AUTO_TEST_CASE(a_loop_over_every_goes_on_one_period_after_the_load) {
    const auto script = [&] {
        for (const auto turn : every(0.1)) {
            effect("tick");
            if (turn == 4) break;
        }
    };
    play(script);
    tick(18);
    finish(reload(script));
    BOOST_TEST(take_log() == "tick@6 tick@12 tick@18 tick@24");
    BOOST_TEST(reported_once("is not a step"));
}

BOOST_AUTO_TEST_CASE(what_a_patch_adds_to_the_past_is_passed_over_or_remembered) {
    bool is_patched = false;
    int luck = 1;
    const auto script = [&] {
        for (int wave = 0; wave != 9; ++wave) {
            if (is_patched) effect("boss"), note(std::to_string(remember("luck", luck)));
            step("rest", 1);
        }
    };
    play(script);
    tick(2);
    is_patched = true;
    reload(script);
    BOOST_TEST((progress.passed_over() == Paths{"boss"}));
    BOOST_TEST(reported_once("passed over step 'boss'"));
    luck = 2;
    reload(script);
    tick();
    BOOST_TEST(take_log() == "1 1 1 1 1 1 boss@3 2");
    running.stop();
}

BOOST_AUTO_TEST_CASE(other_patches_are_refused_until_the_save_is_told_of_them) {
    play([&] { step("in", [&] { effect("a"), effect("b"), step("rest", 5); }); });
    const auto within = [](auto body) { return [body] { step("in", body); }; };
    BOOST_TEST(
        has(refusal_of(within([&] { effect("b"), effect("a"), step("rest", 5); })), "has step 'in/b' next"));
    BOOST_TEST(
        has(refusal_of(within([&] { remember("new", 1), effect("a"), step("dice", [] { return 4; }); })),
            "came to step 'in/dice'"));
    BOOST_TEST(has(refusal_of(within([&] { effect("a"), effect("b"); })), "came to the end of step 'in'"));
    BOOST_TEST(has(refusal_of([] {}), "the script ended"));
    BOOST_TEST(has(refusal_of([] { throw std::logic_error("bug"); }), "threw an error (bug)"));

    const auto patched = within([&] { effect("c"), step("rest", 5), effect("end"); });
    BOOST_TEST(has(refusal_of(patched), "rename()"));
    BOOST_CHECK_EXCEPTION(progress.rename("in/a", "b"), SaveError, says("taken"));
    progress.rename("in/a", "c");
    progress.forget("in/b");
    progress.forget("no/such step");
    finish(play(patched));
    BOOST_TEST((take_log() == "end@5" && progress.passed_over().empty()));
}

BOOST_AUTO_TEST_CASE(what_cannot_be_passed_is_refused_with_its_cause) {
    play([&] { effect("a"), step("rest", 5); });
    Signal<int> menu;
    BOOST_TEST(has(refusal_of([&] { menu.next(); }), "waits for a Signal at "));
    BOOST_TEST(has(refusal_of([&] {
                       start_coroutine(wait_for_ever);
                       for (;;) yield_();
                   }),
                   "10000 waits"));
    Mutex box;
    const std::scoped_lock taken(box);
    BOOST_TEST(has(refusal_of([&] { const std::scoped_lock mine(box); }), "Loading"));
}

BOOST_AUTO_TEST_CASE(a_caught_error_of_the_games_own_type_is_refused) {
    struct TooPoor : std::runtime_error {
        using std::runtime_error::runtime_error;
    };
    const auto script = [&] {
        try {
            step("ferry", [] { throw TooPoor("no gold"); });
        } catch (const std::runtime_error&) {
            step("swim", 5);
        }
    };
    play(script);
    BOOST_TEST(has(refusal_of(script), "step 'ferry' threw an error (no gold)"));
    BOOST_TEST(finish(reload(script, Match::ByName)) == 5U);
}

BOOST_AUTO_TEST_CASE(a_race_outside_steps_has_its_old_winner_whatever_the_world_says_now) {
    Event door;
    const auto script = [&] {
        note(std::to_string(race(door, WaitForFrames(2))) +
             (with_timeout(dt, [] { step("ask", 99); }) ? "yes" : "no"));
        step("open", [&] { door.set(); }), step("rest", 9);
    };
    play(script);
    tick(5);
    finish(reload(script));
    BOOST_TEST(take_log() == "1no 1no");
}

BOOST_AUTO_TEST_CASE(a_patch_that_reorders_the_arms_of_a_race_is_refused) {
    const auto hero = [] { step("arrive", 1); };
    const auto bomb = [] { step("fuse", 9); };
    play([&] { race(hero, bomb), step("rest", 9); });
    tick(2);
    BOOST_TEST(has(refusal_of([&] { race(bomb, hero), step("rest", 9); }), "other children"));
}

BOOST_AUTO_TEST_CASE(a_run_while_ends_as_it_did_whatever_its_condition_says_now) {
    bool is_alive = true;
    const auto haunt = [&] {
        note(run_while([&] { return is_alive; }, [] { step("moan", 2); }) ? "done" : "cut");
    };
    const auto script = [&] { haunt(), haunt(), haunt(), step("rest", 9); };
    play(script);
    tick(3);
    is_alive = false;
    tick();
    for (const bool now : {false, true}) is_alive = now, reload(script);
    BOOST_TEST(take_log() == "done cut cut done cut cut done cut cut");
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_loop_of_races_with_no_step_does_not_grow_the_save) {
    play([] {
        for (;;) race([] { race(WaitForFrames(1), WaitForFrames(2)); }, WaitForFrames(9));
    });
    tick(1200);
    const std::size_t size = progress.to_json().size();
    tick(1200);
    BOOST_TEST(progress.to_json().size() == size);
    BOOST_TEST(reported_once("is not a step"));
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_save_from_just_before_a_condition_was_to_be_asked_loads) {
    const auto script = [&] {
        run_while([] { return true; }, [&] { step("greet", 2), step("walk", 4), effect("arrive"); });
    };
    play(script);
    tick(3);
    std::string text;
    scheduler.post([&] { text = progress.to_json(); });
    tick();
    running.stop();
    progress = Progress::from_json(text);
    finish(play(script));
    BOOST_TEST(take_log() == "arrive@6");
}

BOOST_AUTO_TEST_CASE(a_child_that_a_step_has_stopped_stays_stopped_or_the_load_is_refused) {
    bool is_patched = false;
    const auto script = [&] {
        if (is_patched) start_coroutine([] {});
        const Coroutine<> alarm = start_coroutine([&] { step("fuse", 5), effect("boom"); });
        step("cut", [&] { alarm.stop(); }), step("rest", 9);
    };
    play(script);
    is_patched = true;
    BOOST_TEST(has(refusal_of(script), "other children"));
    is_patched = false;
    finish(reload(script));
    BOOST_TEST(take_log() == "");
}

BOOST_AUTO_TEST_CASE(a_lock_stays_with_the_script_that_overtook_a_paused_one) {
    Mutex box;
    Owner npc;
    std::array<Progress, 3> saves;
    const auto start_all = [&] {
        const Loading loading(scheduler);
        for (const int who : {0, 1, 2}) {
            const auto say = [&, who] {
                step("say", [&] {
                    const std::scoped_lock mine(box);
                    step("show", [&] { mark(std::to_string(who)); }), step("read", 4);
                });
            };
            const auto script = [&, who, say] { saves.at(who).run(say); };
            who == 1 ? npc.start_coroutine(script) : start_coroutine(script);
        }
    };
    start_all();
    npc.pause();
    tick(5);
    scheduler.stop_all_coroutines();
    start_all();
    npc.resume();
    tick(9);
    BOOST_TEST(take_log() == "0@0 2@4 1@8");
}

BOOST_AUTO_TEST_CASE(one_refusal_leaves_the_other_scripts_of_a_loading_alone) {
    play([&] { effect("a"), step("rest", 5); });
    Progress other = progress;
    running.stop();
    Coroutine<> wrong;
    {
        const Loading loading(scheduler);
        wrong = start_coroutine([&] { other.run([] {}); });
        play([&] { effect("a"), step("rest", 5), effect("b"); });
        BOOST_TEST(!wrong.is_done());
    }
    BOOST_CHECK_THROW(wrong.value(), SaveError);
    finish(running);
    BOOST_TEST(take_log() == "a@0 b@5");
    BOOST_CHECK_EXCEPTION(run([&] {
                              const Loading loading(scheduler);
                              other.run([] {});
                          }),
                          UsageError, says("for ever"));
}

BOOST_AUTO_TEST_CASE(timers_of_scripts_that_are_loaded_one_by_one_keep_their_order) {
    std::array<Progress, 2> saves;
    const auto start_both = [&] {
        for (const int who : {0, 1}) {
            start_coroutine([&, who] {
                saves.at(who).run(
                    [&] { step("wake", 4 - 2 * who), step("walk", 6 + 2 * who), mark(std::to_string(who)); });
            });
        }
    };
    start_both();
    tick(6);
    scheduler.stop_all_coroutines();
    start_both();
    tick(4);
    BOOST_TEST(take_log() == "1@10 0@10");
}

BOOST_AUTO_TEST_SUITE_END()
