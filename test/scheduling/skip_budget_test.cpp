// What a skip may cost in one real frame, and what becomes of one that does not end.

#include "support/fixture.hpp"

using namespace weft;
using namespace weft::test;

namespace {

void count_frames(int& count, int frames) {
    for (int n = 0; n < frames; ++n, ++count) yield_();
}

struct Walker : Behaviour {
    void update() override { ++steps; }
    int steps = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(skipping_within_a_budget, Fixture)

BOOST_AUTO_TEST_CASE(five_minutes_of_five_busy_coroutines_are_over_at_once_even_beside_an_endless_skip) {
    start_coroutine([] {
        for (;;) yield_();
    }).skip();
    tick();
    int resumes = 0;
    const auto scene = start_coroutine([&] {
        for (int n = 0; n < 4; ++n) start_coroutine(count_frames, std::ref(resumes), 18'000);
        count_frames(resumes, 18'000);
    });
    scene.skip();
    BOOST_TEST(scene.status() == Status::Finished);
    BOOST_TEST(resumes == 90'000);
}

BOOST_AUTO_TEST_CASE(a_crowd_is_spread_over_real_frames) {
    int resumes = 0;
    const auto scene = start_coroutine([&] {
        for (int n = 0; n < 991; ++n) start_coroutine(count_frames, std::ref(resumes), 800);
        count_frames(resumes, 800);
    });
    scene.skip();
    BOOST_TEST(resumes == 350 * 992);
    tick();
    BOOST_TEST(resumes == (350 + 1 + 120) * 992);
    BOOST_TEST(finish(scene) == 4U);
}

BOOST_AUTO_TEST_CASE(starts_and_wakes_within_a_virtual_frame_count_too) {
    int done = 0;
    const std::function<void()> chores[]{[] { start_coroutine([] {}); },
                                         [] { yield_(start_coroutine({.deferred = true}, [] {})); }};
    for (const auto& chore : chores) {
        const auto scene = start_coroutine([&] {
            for (;; yield_()) {
                for (int n = 0; n < 1000; ++n, ++done) chore();
            }
        });
        tick();
        done = 0;
        scene.skip();
        BOOST_TEST(done <= 35'000);
        scene.stop();
    }
}

BOOST_AUTO_TEST_CASE(many_skips_share_one_budget_and_a_long_one_starves_none) {
    int resumes = 0;
    std::vector<Coroutine<>> scenes;
    for (int n = 0; n < 100; ++n)
        scenes.push_back(start_coroutine(count_frames, std::ref(resumes), n < 99 ? 1'000'000 : 1000));
    for (const auto& scene : scenes) scene.skip();
    tick();
    BOOST_TEST(resumes <= (350'000 + 120'000) / 8);
    BOOST_TEST(finish(scenes.back()) == 8U);
}

BOOST_AUTO_TEST_CASE(a_loop_that_watches_an_actor_ends_with_its_walk_and_the_rest_is_skipped) {
    const auto walker = scheduler.create<Walker>();
    const auto scene = start_coroutine([&] {
        while (walker->steps < 30) yield_();
        yield_(60.0);
    });
    scene.skip();
    BOOST_TEST(finish(scene) == 30U);
    BOOST_TEST(scene.status() == Status::Finished);
}

BOOST_AUTO_TEST_CASE(a_scene_that_watches_one_walk_after_another_does_not_seem_endless) {
    const auto walker = scheduler.create<Walker>();
    const auto scene = start_coroutine([&] {
        while (walker->steps < 5) yield_();
        while (walker->steps < 10) yield_();
        yield_(60.0);
    });
    scene.skip();
    tick(10, 0.25);
    BOOST_TEST(scene.status() == Status::Finished);
}

BOOST_AUTO_TEST_CASE(an_endless_script_is_reported_once_after_a_second_and_a_half_and_plays_on_in_real_time) {
    int turns = 0;
    bool skipping = false;
    const auto scene = start_coroutine({.name = "idle"}, [&] {
        for (;; ++turns, skipping = is_skipping()) yield_();
    });
    scene.skip();
    tick(11, 0.125);
    BOOST_TEST((skipping && take_reports().empty()));
    tick(1, 0.125);
    BOOST_TEST(reported_once("'idle' was skipped, but seems endless"));
    turns = 0;
    tick(10);
    BOOST_TEST((turns == 10 && !skipping));
}

BOOST_AUTO_TEST_CASE(a_script_that_runs_its_clocks_out_is_reported_at_once_and_plays_on) {
    const auto scene = start_coroutine([] {
        for (;;) yield_(1e8);
    });
    scene.skip();
    BOOST_TEST(reported_once("seems endless"));
    BOOST_TEST(!scene.is_done());
}

BOOST_AUTO_TEST_CASE(an_endless_animation_beside_a_wait_for_the_outside_comes_to_rest_unreported) {
    Event pressed;
    int turns = 0;
    const auto scene = start_coroutine([&] {
        start_coroutine([&] {
            for (;; ++turns) yield_();
        });
        yield_(pressed);
        yield_(60.0);
    });
    scene.skip();
    tick(32, 0.25);
    turns = 0;
    tick(10);
    BOOST_TEST(turns == 10);
    pressed.set();
    BOOST_TEST(finish(scene) == 43U);
}

BOOST_AUTO_TEST_CASE(a_loop_that_watches_an_actor_is_not_reported_while_a_menu_has_stopped_the_game) {
    double walked = 0;
    start_coroutine([&] {
        for (;; yield_()) walked += delta_time();
    });
    const auto scene = start_coroutine([&] {
        while (walked < 0.5) yield_();
        yield_(60.0);
    });
    scene.skip();
    scheduler.set_time_scale(0);
    tick(40, 0.25);
    scheduler.set_time_scale(1);
    tick(2, 0.25);
    BOOST_TEST(scene.status() == Status::Finished);
}

BOOST_AUTO_TEST_SUITE_END()
