// Listeners miss nothing.

#include "support/fixture.hpp"

#include <array>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(signals, Fixture)

BOOST_AUTO_TEST_CASE(a_listener_that_goes_straight_back_gets_every_value_in_order_and_in_that_frame) {
    Signal<int> hit;
    Event never;
    const std::function<int()> ways[] = {
        [&] { return hit.next(); },
        [&] { return std::get<1>(first_of(never, hit)); },
        [&] { return std::get<0>(first_of(hit, wait_for_ever)); },
        [&] { return with_timeout(9, hit).value(); },
        [&] { return with_timeout(9, [&] { return hit.next(); }).value(); },
    };
    for (const auto& next : ways) {
        int expected = 0;
        const auto listener = start_coroutine([&] {
            while (next() == expected) ++expected;
        });
        for (int value = 0; value < 300; ++value) hit.emit(value);
        tick();
        BOOST_TEST(expected == 300);
        listener.stop();
    }
}

BOOST_AUTO_TEST_CASE(a_plain_wait_counts_each_emit) {
    Signal<bool> coin;
    int score = 0;
    const auto counter = start_coroutine([&] {
        for (;; ++score) yield_(coin);
    });
    for (int n = 0; n < 5; ++n) coin.emit(true);
    tick();
    BOOST_TEST(score == 5);
    counter.stop();
}

BOOST_AUTO_TEST_CASE(the_value_of_a_signal_that_loses_first_of_is_the_next_to_come) {
    Signal<std::string> left, right;
    const auto listener = start_coroutine([&] {
        for (;;) std::visit([&](const std::string& word) { note(word); }, first_of(left, right));
    });
    right.emit("r1"), left.emit("l1"), right.emit("r2");
    tick();
    BOOST_TEST(take_log() == "r1 l1 r2");
    listener.stop();
}

BOOST_AUTO_TEST_CASE(a_listener_that_waits_for_something_else_lets_the_rest_go_at_once) {
    Signal<std::shared_ptr<int>> key;
    const auto second = std::make_shared<int>(2);
    const auto listener = start_coroutine([&] {
        key.next();
        yield_(2);
        return *key.next();
    });
    key.emit(nullptr), key.emit(second);
    tick();
    BOOST_TEST(second.use_count() == 1);
    tick(2);
    key.emit(std::make_shared<int>(3));
    tick();
    BOOST_TEST(listener.value() == 3);
}

BOOST_AUTO_TEST_CASE(a_listener_does_not_hear_its_own_emit_nor_twice_what_the_loser_of_a_race_heard) {
    Signal<char> key;
    const auto until = [&](char wanted) {
        return [&key, wanted] {
            while (key.next() != wanted) {
            }
        };
    };
    const auto listener = start_coroutine([&] {
        race(until('y'), until('n'));
        key.emit('e');
        return key.next();
    });
    key.emit('y');
    tick();
    key.emit('z');
    tick();
    BOOST_TEST(listener.value() == 'z');
}

BOOST_AUTO_TEST_CASE(
    what_a_listener_has_kept_follows_a_signal_that_moves_and_goes_with_one_that_is_destroyed) {
    std::optional<Signal<int>> first(std::in_place);
    const auto listener = start_coroutine([&] {
        first->next();
        Signal<int> second = std::move(*first);
        note(std::to_string(second.next()));
        second = Signal<int>();
        BOOST_TEST(!with_timeout(0.1, second));
    });
    for (const int value : {1, 2, 3}) first->emit(value);
    finish(listener);
    BOOST_TEST(take_log() == "2");
}

BOOST_AUTO_TEST_CASE(a_listener_gets_the_last_words_of_a_signal_that_is_destroyed_and_is_then_told) {
    for (const int count : {1, 3}) {
        auto hit = std::make_unique<Signal<int>>();
        int total = 0;
        const auto listener = start_coroutine([&total, &signal = *hit] {
            for (;;) total += signal.next();
        });
        for (int n = 0; n < count; ++n) hit->emit(2);
        hit.reset();
        tick();
        BOOST_TEST(total == 2 * count);
        BOOST_TEST(reported_once("a Signal was destroyed"));
    }
}

BOOST_AUTO_TEST_CASE(a_listener_goes_on_to_a_new_signal_in_the_place_of_the_one_that_woke_it) {
    std::optional<Signal<int>> level(std::in_place);
    const auto listener = start_coroutine([&] { return level->next(), level->next(); });
    level->emit(1), level->emit(2);
    level.emplace();
    tick();
    level->emit(3);
    tick();
    BOOST_TEST(listener.value() == 3);
}

BOOST_AUTO_TEST_CASE(a_subscription_keeps_a_million_values_and_reports_once_that_it_cannot_keep_more) {
    Signal<int> hit;
    Subscription<int> all = hit.subscribe();
    for (int value = 0; value < 1'000'000; ++value) hit.emit(value);
    BOOST_TEST(take_reports() == "");
    hit.emit(-1), hit.emit(-2);
    BOOST_TEST(reported_once("1000000 values unread"));
    BOOST_TEST((all.size() == 1'000'000U && all.dropped() == 2U && all.try_receive() == 0));
}

BOOST_AUTO_TEST_CASE(a_paused_listener_has_the_same_limit) {
    Signal<int> hit;
    int heard = 0;
    const auto listener = start_coroutine([&] {
        for (;; ++heard) hit.next();
    });
    listener.pause();
    for (int value = 0; value < 1'000'002; ++value) hit.emit(value);
    BOOST_TEST(reported_once("1000000 values unread"));
    listener.resume();
    tick(10);
    BOOST_TEST(heard == 1'000'000);
    listener.stop();
}

BOOST_AUTO_TEST_CASE(a_listener_hears_what_its_body_makes_others_emit) {
    Signal<int> died;
    std::array<Coroutine<>, 3> barrels;
    for (int id = 0; id < 3; ++id) {
        barrels.at(id) = start_coroutine([&died, id] {
            const OnExit announce([&] { died.emit(id); });
            wait_for_ever();
        });
    }
    const auto listener = start_coroutine([&] {
        for (int id = 0; id != 2; barrels.at((id + 1) % 3).stop()) note(std::to_string(id = died.next()));
    });
    barrels[0].stop();
    tick();
    BOOST_TEST((take_log() == "0 1 2" && listener.is_done()));
}

BOOST_AUTO_TEST_CASE(a_listener_does_not_hear_its_arms_but_a_subscription_does) {
    Signal<int> changed;
    Subscription<int> all = changed.subscribe();
    const auto listener = start_coroutine([&] {
        changed.next();
        with_timeout(1, [&] { changed.emit(2); });
        return changed.next();
    });
    changed.emit(1);
    tick();
    changed.emit(3);
    tick();
    BOOST_TEST((listener.value() == 3 && all.items() == std::vector{1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(of_signals_that_race_the_oldest_emit_wins) {
    std::array<Signal<int>, 2> both;
    const std::function<std::size_t()> ways[] = {
        [&] { return race(both[0], both[1]); },
        [&] { return race(both); },
        [&] { return first_of(both[0], both[1]).index(); },
        [&] { return first_of(both[0], both[1], wait_for_ever).index(); },
        [&] { return race(both[0], both[1], wait_for_ever); },
    };
    for (const auto& next : ways) {
        std::string order;
        const auto listener = start_coroutine([&] {
            for (;;) order += "ab"[next()];
        });
        for (const char which : std::string_view("abbaabab")) both.at(which - 'a').emit(0);
        tick();
        BOOST_TEST(order == "abbaabab");
        listener.stop();
    }
}

BOOST_AUTO_TEST_CASE(an_arm_that_loses_leaves_its_values_to_its_caller) {
    Signal<int> hit, healed;
    int hits = 0, heals = 0;
    const std::function<void()> ways[] = {
        [&] { race([&] { hits += hit.next(); }, [&] { heals += healed.next(); }); },
        [&] { race([&] { yield_(hit), ++hits; }, [&] { yield_(healed), ++heals; }); },
        [&] { when_all([&] { hits += hit.next(); }, [&] { heals += healed.next(); }); },
        [&] { hits += race(hit, [&] { heals += healed.next(); }) == 0 ? 1 : 0; },
        [&] { race([&] { with_timeout(9, [&] { hits += hit.next(); }); }, [&] { heals += healed.next(); }); },
    };
    for (const auto& turn : ways) {
        for (const std::string_view emits : {"aabb", "baab", "abab", "bbaa"}) {
            hits = heals = 0;
            const auto listener = start_coroutine([&] {
                for (;;) turn();
            });
            for (const char which : emits) (which == 'a' ? hit : healed).emit(1);
            tick();
            BOOST_TEST((hits == 2 && heals == 2), emits << " in way " << &turn - ways);
            listener.stop();
        }
    }
}

BOOST_AUTO_TEST_CASE(two_arms_on_one_signal_leave_each_value_once) {
    Signal<int> key;
    const auto hear = [&] { note(std::to_string(key.next())); };
    const auto listener = start_coroutine([&] {
        for (;;) race(hear, hear);
    });
    for (const int value : {1, 2, 3}) key.emit(value);
    tick();
    BOOST_TEST(take_log() == "1 2 3");
    listener.stop();
}

BOOST_AUTO_TEST_CASE(an_arm_that_has_ended_hears_nothing_while_the_others_go_on) {
    Signal<int> key;
    const auto listener = start_coroutine([&] {
        when_all([&] { key.next(); }, WaitForFrames(3));
        return key.next();
    });
    for (int value = 1; value <= 4; ++value) {
        if (value != 3) key.emit(value);
        tick();
    }
    BOOST_TEST(listener.value() == 4);
}

BOOST_AUTO_TEST_CASE(listeners_that_answer_each_other_are_put_off_to_the_next_frame) {
    for (const bool subscribes : {false, true}) {
        Signal<int> ping, pong;
        long turns = 0;
        const auto answer = [&](Signal<int>& from, Signal<int>& to, int times) {
            std::optional<Subscription<int>> kept;
            if (subscribes) kept = from.subscribe();
            while (++turns < 3'000'000) {
                static_cast<void>(kept ? *kept->receive() : from.next());
                for (int n = 0; n < times; ++n) to.emit(n);
            }
        };
        start_coroutine([&] { answer(ping, pong, 2); });
        start_coroutine([&] { answer(pong, ping, 1); });
        ping.emit(0);
        tick();
        BOOST_TEST(turns < 1'000'000);
        BOOST_TEST(reported_once("100000 waits in a row"));
        scheduler.stop_all_coroutines();
    }
}

BOOST_AUTO_TEST_CASE(lost_values_are_reported_to_the_listeners_scheduler) {
    Signal<int> contact;
    int reports = 0;
    Scheduler other({.on_error = [&](const ErrorReport&) { ++reports; }});
    other.start_coroutine([&] { contact.next(); });
    for (int value = 0; value < 1'000'002; ++value) contact.emit(value);
    BOOST_TEST(reports == 1);
}

BOOST_AUTO_TEST_CASE(a_listener_is_told_of_a_signal_that_its_body_has_had_destroyed) {
    auto hit = std::make_unique<Signal<int>>();
    const auto enemy = start_coroutine([&] {
        const OnExit die([&] { hit.reset(); });
        wait_for_ever();
    });
    start_coroutine([&, &signal = *hit] {
        for (;; enemy.stop()) signal.next();
    });
    hit->emit(1);
    tick();
    BOOST_TEST(reported_once("a Signal was destroyed"));
}

BOOST_AUTO_TEST_SUITE_END()
