// A wait for nothing but a phase has no registration. It must keep its place among those that have one.

#include "support/fixture.hpp"

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(phase_order, Fixture)

BOOST_AUTO_TEST_CASE(plain_waits_and_races_resume_in_the_order_in_which_they_were_made) {
    const Event never;
    for (const std::string name : {"a", "B", "c", "d", "E", "F", "g"}) {
        start_coroutine([&, name] {
            for (int turn = 0; turn != 2; ++turn) {
                name[0] >= 'a' ? yield_(WaitForLateUpdate{})
                               : static_cast<void>(race(never, WaitForLateUpdate{}));
                note(name);
            }
        });
    }
    tick(2);
    BOOST_TEST(take_log() == "a B c d E F g a B c d E F g");
}

BOOST_AUTO_TEST_CASE(a_pause_that_ends_before_the_phase_keeps_the_place) {
    std::vector<Coroutine<>> all;
    for (const char* name : {"a", "b", "c"})
        all.push_back(start_coroutine([=, this] { yield_(WaitForEndOfFrame{}), mark(name); }));
    all[0].pause(), all[1].pause();
    all[1].resume(), all[0].resume();
    tick();
    BOOST_TEST(take_log() == "a@1 b@1 c@1");
}

BOOST_AUTO_TEST_CASE(a_pause_that_ends_among_the_waiters_keeps_only_a_wait_that_was_due) {
    Coroutine<> early;
    Coroutine<> late;
    start_coroutine([&] {
        yield_(WaitForLateUpdate{});
        late.pause(), late.resume(), early.resume();
    });
    early = start_coroutine([&] { yield_(WaitForLateUpdate{}), mark("early"); });
    late = start_coroutine([&] { yield_(WaitForLateUpdate{}), mark("late"); });
    early.pause();
    tick(2);
    BOOST_TEST(take_log() == "late@1 early@2");
}

BOOST_AUTO_TEST_CASE(starts_among_the_waiters_lose_none_of_them) {
    int turns = 0;
    for (int count = 0; count != 4; ++count) {
        start_coroutine([&] {
            yield_(WaitForLateUpdate{});
            for (int more = 0; more != 20; ++more)
                start_coroutine([&] { yield_(WaitForLateUpdate{}), ++turns; });
            ++turns;
        });
    }
    tick();
    BOOST_TEST(turns == 4);
    tick();
    BOOST_TEST(turns == 84);
}

BOOST_AUTO_TEST_SUITE_END()
