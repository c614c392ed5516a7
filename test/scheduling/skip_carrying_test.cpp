// What a skipped script has started on other owners.

#include "support/fixture.hpp"

#include <array>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(skip_carrying, Fixture)

BOOST_AUTO_TEST_CASE(an_actor_ends_where_it_would_have_if_the_scene_were_played) {
    Owner guard;
    double x = 0;
    const auto scene = start_coroutine([&] {
        guard.start_coroutine([&] { tween(x, 300, 2); });
        yield_(3.0);
        x = -50;
    });
    tick();
    scene.skip();
    tick(300);
    BOOST_TEST(x == -50);
}

BOOST_AUTO_TEST_CASE(one_that_is_not_skippable_stays_unless_it_is_waited_for_or_in_a_scope) {
    Owner music;
    std::array<int, 3> notes{};
    const auto play = [&](std::size_t part) {
        for (; notes.at(part) != 8; ++notes.at(part)) yield_(0.25);
    };
    const auto scene = start_coroutine([&] {
        Owner scope;
        music.start_coroutine({.skippable = false}, play, 0U);
        scope.start_coroutine({.skippable = false}, play, 1U);
        music.start_coroutine({.skippable = false}, play, 2U).join();
        start_coroutine({.skippable = false}, play, 0U);
        yield_(30.0);
    });
    tick();
    scene.skip();
    BOOST_TEST((scene.is_done() && notes == std::array{0, 8, 8}));
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(one_that_is_only_carried_causes_no_virtual_frames) {
    for (const bool polls : {false, true}) {
        Owner npc;
        Event answered;
        int turns = 0;
        const auto scene = start_coroutine([&] {
            npc.start_coroutine([&] {
                for (;; ++turns) start_coroutine([] { yield_(); }).join();
            });
            yield_(10);
            return polls ? with_timeout(10, WaitUntil{[&] { return answered.is_set(); }})
                         : with_timeout(10, answered);
        });
        tick();
        scene.skip();
        tick(60);
        BOOST_TEST((turns >= 70 && turns <= 72), turns);
        answered.set();
        finish(scene);
        BOOST_TEST(scene.value());
    }
}

BOOST_AUTO_TEST_CASE(one_that_is_only_carried_holds_the_skip_up_only_by_no_skip) {
    Owner paused, frozen, hud;
    const auto scene = start_coroutine([&] {
        paused.start_coroutine([] { yield_(1.0); });
        frozen.start_coroutine([] { yield_(1.0); });
        hud.start_coroutine([] {
            const NoSkip toast;
            yield_(5);
        });
        yield_(30.0);
    });
    paused.pause();
    frozen.set_time_scale(0);
    tick();
    scene.skip();
    BOOST_TEST(finish(scene) == 5U);
}

BOOST_AUTO_TEST_CASE(a_loop_that_watches_the_game_is_reported_and_the_skip_goes_on_after_it) {
    bool has_arrived = false;
    long turns = 0;
    const auto scene = start_coroutine([&] {
        for (; !std::as_const(has_arrived); ++turns) yield_();
        yield_(600.0);
    });
    tick();
    scene.skip();
    tick(12, 0.25);
    BOOST_TEST(reported_once("seems endless"));
    const long before = turns;
    tick(10);
    BOOST_TEST(turns == before + 10);
    has_arrived = true;
    tick();
    BOOST_TEST(scene.is_done());
}

BOOST_AUTO_TEST_CASE(a_scene_that_queues_behind_an_actor_hurries_it) {
    Mutex box;
    Owner actor;
    const auto say = [&] { box.lock(), yield_(10.0), box.unlock(); };
    const auto scene = start_coroutine([&] { actor.start_coroutine(say), say(); });
    tick();
    scene.skip();
    BOOST_TEST(scene.is_done());
}

BOOST_AUTO_TEST_SUITE_END()
