#include "support/fixture.hpp"

#include <map>
#include <mutex>
#include <random>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(messages, Fixture)

struct ResumeCounter : Observer {
    void on_resume(const Coroutine<>& coroutine) override {
        ++by_id[coroutine.id()];
        ++total;
    }

    std::map<std::uint64_t, int> by_id;
    std::size_t total = 0;
};

BOOST_AUTO_TEST_CASE(an_emit_reaches_every_waiter_and_subscription_and_runs_no_script) {
    Signal<std::string> hits;
    auto heard = hits.subscribe(2);
    for (int n = 0; n < 2; ++n) start_coroutine([&] { note(hits.next()); });
    for (const char* word : {"a", "b", "c"}) hits.emit(word);
    BOOST_TEST(take_log() == "");
    tick();
    BOOST_TEST(take_log() == "a a");
    BOOST_TEST((heard.dropped() == 1U && heard.try_receive().value() == "b"));
    BOOST_CHECK_THROW(static_cast<void>(hits.subscribe(0)), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(a_signal_moves_with_its_listeners_and_its_end_ends_them) {
    Signal<int> first;
    start_coroutine([&, heard = first.subscribe()]() mutable {
        for (const int value : heard) note(std::to_string(value));
        note("end");
    });
    {
        Signal<int> second = std::move(first);
        second.emit(1);
        second.emit(2);
        start_coroutine([&] { BOOST_CHECK_EXCEPTION(second.next(), WaitAbandoned, says("Signal")); });
    }
    tick();
    BOOST_TEST(take_log() == "1 2 end");
}

BOOST_AUTO_TEST_CASE(first_of_gives_the_winners_value_and_only_the_winner_takes_effect) {
    Channel<int> a(1);
    Channel<std::unique_ptr<int>> b(1);
    Signal<char> signal;
    const Promise<double> promise;
    run([&] {
        a.send(1);
        b.send(std::make_unique<int>(2));
        BOOST_TEST(**std::get<0>(first_of(b, a, [&] { note("ran"); })) == 2);
        BOOST_TEST(*std::get<1>(first_of(signal, a)) == 1);
        BOOST_TEST(std::get<1>(first_of(a, [] { return yield_(), 3; })) == 3);
        BOOST_TEST(std::get<1>(first_of(a, start_coroutine([] { return yield_(), 4; }))) == 4);
        BOOST_TEST((std::get<1>(first_of(a, WaitForFrames{2})) == std::monostate()));
        start_coroutine([&] { yield_(), signal.emit('x'), a.send(5), promise.set_value(0.5); });
        BOOST_TEST(std::get<2>(first_of(promise.operation(), a, signal)) == 'x');
        BOOST_TEST(std::get<0>(first_of(promise.operation(), a)) == 0.5);
        a.close();
        BOOST_TEST((*std::get<0>(first_of(a)) == 5 && !std::get<0>(first_of(a))));
    });
    BOOST_TEST(take_log() == "");
}

BOOST_AUTO_TEST_CASE(a_timeout_on_a_channel_signal_or_subscription_gives_an_optional) {
    Channel<int> channel;
    Signal<int> signal;
    auto heard = signal.subscribe();
    start_coroutine([&] { yield_(20), channel.send(1), yield_(), signal.emit(2); });
    run([&] {
        BOOST_TEST((!with_timeout(0.1, channel) && !with_timeout(0.1, signal) && !with_timeout(0.1, heard)));
        BOOST_TEST(!channel.try_send(0));
        BOOST_TEST(with_timeout(1, channel).value() == 1);
        BOOST_TEST((with_timeout(1, signal).value() == 2 && with_timeout(1, heard).value() == 2));
    });
}

BOOST_AUTO_TEST_CASE(leaving_a_loop_over_a_channel_loses_no_item) {
    Channel<int> channel(9);
    run([&] {
        for (int n = 1; n <= 4; ++n) channel.send(n);
        channel.close();
        for (const int item : channel) {
            if (item == 2) break;
        }
        for (int& item : channel) note(std::to_string(item));
    });
    BOOST_TEST(take_log() == "3 4");
}

BOOST_AUTO_TEST_CASE(try_receive_takes_a_waiting_senders_item_and_that_send_returns_even_if_stopped) {
    Channel<int> channel;
    const auto sender = [&](int n) { channel.send(n), note("sent" + std::to_string(n)), yield_(); };
    start_coroutine(sender, 1).pause();
    const auto second = start_coroutine(sender, 2);
    BOOST_TEST(channel.try_receive().value() == 2);
    second.stop();
    BOOST_TEST(take_log() == "sent2");
    BOOST_TEST((!channel.try_receive() && !channel.try_send(3)));
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(a_waiter_for_one_mutex_is_not_starved_by_those_that_lock_two) {
    Mutex a;
    Mutex b;
    for (int n = 0; n < 2; ++n) {
        start_coroutine([&] {
            for (;;) {
                const std::scoped_lock both(a, b);
                yield_();
            }
        });
    }
    BOOST_TEST(run([&] { const std::scoped_lock one(b); }) <= 3U);
    scheduler.stop_all_coroutines();
}

// A waiter that is overtaken has been woken in vain, so its resumes tell how often that was.
BOOST_AUTO_TEST_CASE(a_waiter_in_a_crowd_that_locks_pairs_loses_its_turn_at_most_once) {
    ResumeCounter counter;
    const ObserverGuard counting = scheduler.observe(counter);
    int most_resumes = 0;
    for (unsigned seed = 0; seed < (sanitized ? 20U : 300U); ++seed) {
        std::mt19937 random(seed);
        std::vector<Mutex> mutexes(2 + seed % 2);
        const auto take_turn = [&] {
            const std::size_t first = random() % mutexes.size();
            if (random() % 6 != 0) {
                const std::scoped_lock both(mutexes[first], mutexes[(first + 1) % mutexes.size()]);
                return yield_(WaitForFrames(1 + random() % 2));
            }
            const int& resumes = counter.by_id[this_coroutine().id()];
            const int before = resumes;
            const std::scoped_lock one(mutexes[first]);
            most_resumes = std::max(most_resumes, resumes - before);
            yield_();
        };
        const std::vector crowd(2 + seed % 23, [&] {
            for (int turn = 0; turn < 6; ++turn) take_turn();
        });
        run([&] { when_all(crowd); });
    }
    BOOST_TEST(most_resumes == 2);
}

BOOST_AUTO_TEST_CASE(many_that_lock_pairs_of_three_mutexes_take_a_linear_number_of_resumes) {
    ResumeCounter counter;
    const ObserverGuard counting = scheduler.observe(counter);
    constexpr std::size_t count = sanitized ? 200 : 1000;
    std::array<Mutex, 3> mutexes;
    for (std::size_t n = 0; n < count; ++n) {
        start_coroutine([&, n] {
            const std::scoped_lock both(mutexes[n % 3], mutexes[(n + 1) % 3]);
            yield_();
        });
    }
    while (scheduler.coroutine_count() != 0 && scheduler.frame() < 9 * count) tick();
    BOOST_TEST(scheduler.frame() <= count + count / 10);
    BOOST_TEST(counter.total < 50 * count);
}

BOOST_AUTO_TEST_CASE(waiters_that_were_passed_over_get_their_places_back_in_whatever_order_they_resume) {
    Semaphore semaphore;
    std::vector<Coroutine<>> waiters;
    for (int n = 0; n < 7; ++n)
        waiters.push_back(start_coroutine([&, n] { semaphore.acquire(), note(std::to_string(n)); }));
    for (const auto& waiter : waiters) waiter.pause();
    semaphore.release();
    BOOST_TEST(semaphore.try_acquire());
    for (const std::size_t n : {4U, 1U, 6U, 0U, 3U, 5U, 2U}) waiters[n].resume();
    waiters[3].stop();
    semaphore.release(6);
    tick();
    BOOST_TEST(take_log() == "0 1 2 4 5 6");
}

BOOST_AUTO_TEST_CASE(the_mutex_of_a_holder_that_is_given_up_passes_on) {
    Mutex mutex;
    const auto holder = start_coroutine([&] {
        const std::scoped_lock lock(mutex);
        for (;;) static_cast<void>(try_yield());
    });
    const auto waiter = start_coroutine([&] { const std::scoped_lock lock(mutex); });
    holder.stop();
    BOOST_TEST(reported_once("given up"));
    BOOST_TEST(finish(waiter) == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
