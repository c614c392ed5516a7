// Who comes along with a skip, and when they go back to real time.

#include "support/fixture.hpp"

using namespace weft;
using namespace weft::test;

namespace {

struct CastFixture : Fixture {
    // A script that marks its end.
    auto part(const char* name, int frames) {
        return [this, name, frames] { yield_(frames), mark(name); };
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(skipping_members, CastFixture)

static_assert(sizeof(Coroutine<int>) == sizeof(void*));

BOOST_AUTO_TEST_CASE(a_child_comes_along_wherever_its_handle_is_and_whenever_it_was_started) {
    std::vector<Coroutine<>> kept;
    const auto scene = start_coroutine([&] {
        for (int half = 0; half < 2; ++half) {
            start_coroutine(part("dropped", 10));
            const auto local = start_coroutine(part("local", 11));
            kept.push_back(start_coroutine(part("kept", 12)));
            yield_(20);
        }
    });
    tick(5);
    scene.skip();
    BOOST_TEST(take_log() == "dropped@10 local@11 kept@12 dropped@30 local@31 kept@32");
}

BOOST_AUTO_TEST_CASE(a_grandchild_comes_along_though_its_starter_has_ended_before_the_skip_or_in_it) {
    const auto scene = start_coroutine([&] {
        start_coroutine([&] { start_coroutine([&] { start_coroutine(part("early", 30)), yield_(2); }); });
        start_coroutine([&] { start_coroutine(part("late", 40)), yield_(10); });
        yield_(50);
    });
    tick(5);
    scene.skip();
    BOOST_TEST(take_log() == "early@30 late@40");
}

BOOST_AUTO_TEST_CASE(what_an_arm_or_a_call_starts_on_the_scripts_owner_comes_along) {
    Owner own;
    Owner other;
    const auto scene = own.start_coroutine([&] {
        when_all([&] { race([&] { own.start_coroutine(part("arm", 30)); }); });
        yield_(10);
        other.call([&] { own.start_coroutine(part("call", 30)); });
        yield_(50);
    });
    tick(5);
    scene.skip();
    BOOST_TEST(take_log() == "arm@30 call@40");
}

BOOST_AUTO_TEST_CASE(a_child_that_is_not_skippable_plays_in_real_time_with_its_own_children) {
    Owner music;
    const auto scene = start_coroutine([&] {
        const auto local = music.start_coroutine({.skippable = false}, part("before", 10));
        yield_(100);
        music.start_coroutine({.skippable = false}, [&] { start_coroutine(part("during", 20)), yield_(5); });
        yield_(100);
    });
    scene.skip();
    BOOST_TEST(scene.is_done());
    BOOST_TEST(take_log() == "");
    tick(20);
    BOOST_TEST(take_log() == "before@10 during@20");
}

BOOST_AUTO_TEST_CASE(neither_its_starter_nor_a_sibling_nor_a_siblings_orphan_comes_along) {
    Coroutine<> scene;
    start_coroutine([&] {
        const auto sibling = start_coroutine([&] { yield_(), start_coroutine(part("orphan", 10)); });
        scene = start_coroutine(part("scene", 100));
        start_coroutine(part("sibling", 12));
        part("starter", 13)();
    });
    tick(2);
    scene.skip();
    tick(11);
    BOOST_TEST(take_log() == "scene@100 orphan@11 sibling@12 starter@13");
}

BOOST_AUTO_TEST_CASE(children_that_outlive_the_script_go_on_in_real_time_with_what_they_have_left) {
    int blinks = 0;
    const auto scene = start_coroutine([&] {
        start_coroutine([&] {
            for (;; ++blinks) yield_(7);
        });
        start_coroutine([&] { yield_(110), mark(is_skipping() ? "skipped" : "played"); });
        yield_(100);
    });
    scene.skip();
    BOOST_TEST((scene.is_done() && blinks == 14));
    tick(12);
    BOOST_TEST(blinks == 16);
    BOOST_TEST(take_log() == "played@10");
}

BOOST_AUTO_TEST_CASE(one_that_is_no_longer_waited_for_leaves_with_its_children_even_if_they_wait_for_it) {
    const auto actor = start_coroutine([&] {
        start_coroutine([&, parent = this_coroutine()] { yield_(parent), mark("heir"); });
        start_coroutine([&] { start_coroutine(part("grandchild", 35)); });
        part("actor", 40)();
    });
    start_coroutine([&] { race(actor, WaitForFrames{30}), part("scene", 100)(); }).skip();
    tick(10);
    BOOST_TEST(take_log() == "scene@130 grandchild@5 actor@10 heir@10");
}

BOOST_AUTO_TEST_CASE(a_child_of_one_that_leaves_stays_if_the_script_waits_for_it) {
    Coroutine<> child;
    const auto actor = start_coroutine([&] {
        child = start_coroutine(part("child", 60));
        part("actor", 40)();
    });
    start_coroutine([&] { when_all(child, [&] { race(actor, WaitForFrames{30}); }); }).skip();
    tick(10);
    BOOST_TEST(take_log() == "child@60 actor@10");
}

BOOST_AUTO_TEST_CASE(of_two_skips_that_became_one_the_first_to_end_lets_its_children_go) {
    Event gate;
    const auto shared = start_coroutine([&] { yield_(gate); });
    start_coroutine([&] { yield_(shared), start_coroutine(part("child", 15)), yield_(10); }).skip();
    start_coroutine([&] { yield_(shared), part("other", 100)(); }).skip();
    gate.set();
    tick(6);
    BOOST_TEST(take_log() == "other@101 child@6");
}

BOOST_AUTO_TEST_CASE(children_that_were_skipped_first_join_the_skip_of_their_parent) {
    Event gate;
    const auto scene = start_coroutine([&] {
        for (const int frames : {30, 10, 20})
            start_coroutine([&, frames] { yield_(gate), part("child", frames)(); }).skip();
        yield_(gate);
        part("scene", 15)();
    });
    tick();
    scene.skip();
    gate.set();
    tick();
    BOOST_TEST(take_log() == "child@12 scene@17 child@22 child@32");
}

BOOST_AUTO_TEST_SUITE_END()
