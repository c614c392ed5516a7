#include "support/fixture.hpp"

#include <array>
#include <memory>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(polling, Fixture)

BOOST_AUTO_TEST_CASE(a_predicate_keeps_its_state_from_poll_to_poll_whatever_its_size) {
    struct Small {
        mutable int asked = 0;
        bool operator()() const { return ++asked == 3; }
    };
    run([&] {
        yield_(WaitUntil{Small{}});
        mark("small");
        yield_(WaitUntil{[asked = std::array<int, 50>{}]() mutable { return ++asked.back() == 3; }});
        mark("large");
        yield_(WaitWhile{[left = std::make_unique<int>(3)] { return --*left != 0; }});
        mark("unique");
    });
    BOOST_TEST(take_log() == "small@3 large@6 unique@9");
}

BOOST_AUTO_TEST_CASE(a_predicate_keeps_its_state_across_a_pause_that_it_asks_for) {
    Coroutine<> waiter;
    waiter = start_coroutine([&] {
        yield_(WaitUntil{[&waiter, asked = 0]() mutable {
            if (++asked == 2) waiter.pause();
            return asked == 4;
        }});
    });
    tick(10);
    waiter.resume();
    BOOST_TEST(finish(waiter) == 12U);
}

BOOST_AUTO_TEST_CASE(a_predicate_may_start_many_more_polled_waits) {
    const auto last = run([] {
        yield_(WaitUntil{[asked = 0]() mutable {
            for (int more = 0; more < 100; ++more) {
                start_coroutine([] { yield_(WaitWhile{[] { return frame() < 3; }}); });
            }
            return ++asked == 3;
        }});
    });
    BOOST_TEST(last == 3U);
    BOOST_TEST(scheduler.coroutine_count() == 100U);
    tick();
    BOOST_TEST(scheduler.coroutine_count() == 0U);
}

BOOST_AUTO_TEST_CASE(a_predicate_may_replace_itself) {
    struct TwoStages {
        Fixture& fixture;
        Waker waker{};

        static bool ready() { return false; }
        static void withdraw() {}
        void park(Waker given) {
            waker = given;
            waker.wake_when([this, word = "first"] {
                waker.wake_when([left = 2]() mutable { return --left == 0; });
                fixture.mark(word);
                return false;
            });
        }
    };
    BOOST_TEST(run([&] { yield_(TwoStages{*this}); }) == 3U);
    BOOST_TEST(take_log() == "first@1");
}

BOOST_AUTO_TEST_CASE(a_predicate_is_not_asked_once_its_turn_has_been_overtaken) {
    Event event;
    const auto never = [&](const char* word) {
        return WaitUntil{[this, word] {
            mark(word);
            return false;
        }};
    };
    Coroutine<> paused;
    Coroutine<> stopped;
    start_coroutine([&] {
        yield_(WaitUntil{[] { return frame() == 2; }});
        event.set();
        paused.pause();
        stopped.stop();
    });
    const auto beaten = start_coroutine([&] { race(never("beaten"), event); });
    paused = start_coroutine([&] { yield_(never("paused")); });
    stopped = start_coroutine([&] { yield_(never("stopped")); });
    tick(3);
    BOOST_TEST(take_log() == "beaten@1 paused@1 stopped@1");
    BOOST_TEST(beaten.is_done());
    paused.resume();
    tick();
    BOOST_TEST(take_log() == "paused@4");
}

BOOST_AUTO_TEST_CASE(in_a_crowd_with_one_kind_of_predicate_each_answer_and_error_goes_to_its_own_waiter) {
    std::vector<Coroutine<>> crowd;
    for (const char name : {'a', 'b', 'c', 'd', 'e', 'f'}) {
        crowd.push_back(start_coroutine([&, name] {
            yield_(WaitUntil{[this, &crowd, name] {
                if (frame() != 2) return false;
                mark(std::string(1, name));
                if (name == 'b') crowd[2].stop();
                if (name == 'd') throw std::runtime_error("d's own");
                return name == 'e';
            }});
            mark("woken");
        }));
    }
    tick(2);
    BOOST_TEST(take_log() == "a@2 b@2 d@2 e@2 woken@2 f@2");
    BOOST_TEST(crowd[3].status() == Status::Failed);
    BOOST_TEST(crowd[4].status() == Status::Finished);
    BOOST_TEST(reported_once("d's own"));
}

BOOST_AUTO_TEST_CASE(a_stop_from_its_own_predicate_unwinds_a_coroutine_once_that_has_returned) {
    Coroutine<> waiter;
    waiter = start_coroutine([&] {
        const auto local = guard("local");
        yield_(WaitUntil{[&] {
            waiter.stop();
            note("returns");
            return false;
        }});
    });
    tick();
    BOOST_TEST(take_log() == "returns ~local");
    BOOST_TEST(waiter.status() == Status::Stopped);
}

BOOST_AUTO_TEST_CASE(each_predicate_sees_its_own_owner) {
    std::array<Owner, 2> owners;
    owners[1].set_time_scale(0.5);
    std::vector<double> deltas;
    for (Owner& owner : owners) {
        owner.start_coroutine([&] {
            yield_(WaitUntil{[&] {
                deltas.push_back(delta_time());
                return false;
            }});
        });
    }
    scheduler.tick(0.25);
    BOOST_TEST(deltas == (std::vector{0.25, 0.125}), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(polled_waits_resume_in_order_however_they_end) {
    const WaitUntil yes{[] { return true; }};
    start_coroutine([&] {
        BOOST_CHECK_THROW(yield_(WaitUntil{[]() -> bool { throw 1; }}), int);
        note("threw");
    });
    start_coroutine([&] {
        const Shield shield;
        yield_(yes);
        note("shielded");
    }).stop();
    start_coroutine([&] {
        yield_(yes);
        note("plain");
    });
    tick();
    BOOST_TEST(take_log() == "threw shielded plain");
}

BOOST_AUTO_TEST_CASE(a_predicate_in_a_std_function_starts_afresh_too) {
    const WaitUntil<> third{[asked = 0]() mutable { return ++asked >= 3; }};
    BOOST_TEST(run([&] { yield_(third), yield_(third); }) == 6U);
}

BOOST_AUTO_TEST_SUITE_END()
