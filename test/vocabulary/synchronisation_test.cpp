#include "support/fixture.hpp"

#include <memory>
#include <mutex>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(synchronisation, Fixture)

BOOST_AUTO_TEST_CASE(an_event_wakes_its_waiters_in_order_even_if_it_is_reset_at_once) {
    Event event;
    const auto waiter = [&](const char* word) {
        yield_(event);
        mark(word);
    };
    start_coroutine(waiter, "a");
    start_coroutine(waiter, "stopped").stop();
    start_coroutine(waiter, "b");
    event.set();
    start_coroutine(waiter, "late");
    event.reset();
    BOOST_TEST(!event.is_set());
    tick();
    BOOST_TEST(take_log() == "late@0 a@1 b@1");
}

BOOST_AUTO_TEST_CASE(a_pulse_wakes_only_those_who_are_waiting) {
    Event pressed;
    pressed.pulse();
    start_coroutine([&] {
        for (;;) {
            yield_(pressed);
            mark("press");
        }
    });
    tick(2);
    pressed.pulse();
    tick(2);
    BOOST_TEST(take_log() == "press@3");
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(an_event_moves_with_its_waiters) {
    Event first;
    const auto waiter = start_coroutine([&] { yield_(first); });
    Event second = std::move(first);
    second.set();
    BOOST_TEST(finish(waiter) == 1U);
}

BOOST_AUTO_TEST_CASE(destroying_what_a_coroutine_waits_on_wakes_it_with_an_error) {
    const auto check = [&](auto thing, auto wait, const char* name) {
        const auto waiter = start_coroutine(
            [&, &waited = *thing] { BOOST_CHECK_EXCEPTION(wait(waited), WaitAbandoned, says(name)); });
        thing.reset();
        finish(waiter, 1);
    };
    check(
        std::make_unique<Event>(), [](Event& event) { yield_(event); }, "Event");
    check(
        std::make_unique<Semaphore>(0), [](Semaphore& semaphore) { semaphore.acquire(); }, "Semaphore");
    check(
        std::make_unique<Channel<int>>(0), [](Channel<int>& channel) { channel.receive(); }, "Channel");
    check(
        std::make_unique<Channel<int>>(0), [](Channel<int>& channel) { channel.send(1); }, "Channel");
    auto mutex = std::make_unique<Mutex>();
    mutex->lock();
    check(
        std::move(mutex), [](Mutex& locked) { locked.lock(); }, "Mutex");
}

BOOST_AUTO_TEST_CASE(an_event_may_be_destroyed_just_before_its_waiter_is_stopped) {
    Coroutine<> waiter;
    {
        Event event;
        waiter = start_coroutine([&] { yield_(event); });
    }
    destroy_scheduler();
    BOOST_TEST(waiter.status() == Status::Stopped);
    BOOST_TEST(take_reports() == "");
}

BOOST_AUTO_TEST_CASE(a_semaphore_destroyed_while_a_permit_is_on_its_way_is_not_touched_again) {
    auto semaphore = std::make_unique<Semaphore>(0);
    const auto waiter = start_coroutine([&] { BOOST_CHECK_THROW(semaphore->acquire(), WaitAbandoned); });
    semaphore->release();
    semaphore.reset();
    BOOST_TEST(finish(waiter) == 1U);
}

BOOST_AUTO_TEST_CASE(a_mutex_is_fair_even_to_a_holder_that_comes_straight_back) {
    Mutex mutex;
    const auto worker = [&](const char* word) {
        for (int round = 0; round < 2; ++round) {
            const std::scoped_lock lock(mutex);
            mark(word);
            yield_();
        }
    };
    run([&] { when_all([&] { worker("a"); }, [&] { worker("b"); }); });
    BOOST_TEST(take_log() == "a@0 b@1 a@2 b@3");
    BOOST_TEST(!mutex.is_locked());
}

BOOST_AUTO_TEST_CASE(misusing_a_mutex_or_semaphore_is_an_error) {
    Mutex mutex;
    BOOST_CHECK_EXCEPTION(mutex.unlock(), UsageError, says("not locked"));
    run([&] {
        mutex.lock();
        BOOST_TEST(!mutex.try_lock());
        BOOST_CHECK_EXCEPTION(mutex.lock(), UsageError, says("already holds"));
    });
    BOOST_CHECK_EXCEPTION(mutex.lock(), UsageError, says("outside a coroutine"));
    BOOST_CHECK_THROW(Semaphore(-1), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(a_permit_passes_over_paused_waiters_and_on_from_one_stopped_in_the_handover) {
    Semaphore semaphore(0);
    const auto waiter = [&](const char* word) {
        semaphore.acquire();
        mark(word);
    };
    const auto paused = start_coroutine(waiter, "paused");
    const auto stopped = start_coroutine(waiter, "stopped");
    start_coroutine(waiter, "third");
    paused.pause();
    semaphore.release();
    BOOST_TEST(!semaphore.try_acquire());
    stopped.stop();
    semaphore.release();
    tick();
    BOOST_TEST(semaphore.available() == 1U);
    paused.resume();
    tick();
    BOOST_TEST(take_log() == "third@1 paused@2");
    BOOST_TEST(semaphore.available() == 0U);
}

BOOST_AUTO_TEST_CASE(waiters_that_are_unpaused_together_keep_their_places) {
    Semaphore semaphore(0);
    Owner owner;
    for (const int frames : {2, 1}) {
        owner.start_coroutine([&, frames] {
            yield_(frames);
            semaphore.acquire();
            note(std::to_string(frames));
        });
    }
    tick(2);
    owner.pause();
    semaphore.release();
    owner.resume();
    tick();
    BOOST_TEST(take_log() == "1");
}

BOOST_AUTO_TEST_CASE(a_lock_taken_while_waits_are_cut_short_leaves_the_mutex_in_order) {
    Mutex mutex;
    mutex.lock();
    Owner().start_coroutine([&] {
        const OnExit cleanup([&] { const std::scoped_lock lock(mutex); });
        wait_for_ever();
    });
    BOOST_TEST(mutex.is_locked());
    mutex.unlock();
    BOOST_TEST(mutex.try_lock());
}

BOOST_AUTO_TEST_CASE(a_channel_delivers_everything_in_order_whatever_its_capacity) {
    for (const std::size_t capacity : {0U, 1U, 7U}) {
        Channel<std::unique_ptr<int>> channel(capacity);
        int sent = 0;
        start_coroutine([&] {
            for (; sent < 100; ++sent) channel.send(std::make_unique<int>(sent));
            channel.close();
        });
        BOOST_TEST(static_cast<std::size_t>(sent) == capacity);
        run([&] {
            int expected = 0;
            while (const auto item = channel.receive()) BOOST_TEST_REQUIRE(**item == expected++);
            BOOST_TEST(expected == 100);
        });
    }
}

BOOST_AUTO_TEST_CASE(closing_a_channel_refuses_senders_and_lets_receivers_drain_it) {
    Channel<int> channel(1);
    BOOST_TEST(channel.try_send(1));
    BOOST_TEST(!channel.try_send(2));
    const auto sender = start_coroutine([&] { BOOST_CHECK_THROW(channel.send(2), ChannelClosed); });
    channel.close();
    BOOST_TEST(finish(sender) == 1U);
    BOOST_TEST(!channel.try_send(3));
    BOOST_TEST(channel.try_receive().value() == 1);
    run([&] { BOOST_TEST(!channel.receive()); });
}

BOOST_AUTO_TEST_CASE(an_item_passes_over_a_paused_receiver_and_on_from_one_stopped_in_the_handover) {
    Channel<int> channel(0);
    const auto receiver = [&](const char* word) {
        note(word + std::to_string(channel.receive().value_or(0)));
    };
    const auto paused = start_coroutine(receiver, "paused");
    const auto stopped = start_coroutine(receiver, "stopped");
    start_coroutine(receiver, "third");
    paused.pause();
    channel.send(7);
    channel.close();
    stopped.stop();
    tick();
    paused.resume();
    tick();
    BOOST_TEST(take_log() == "third7 paused0");
}

BOOST_AUTO_TEST_CASE(a_receiver_that_gives_up_leaves_no_room_behind) {
    Channel<int> channel(0);
    run([&] { BOOST_TEST(!with_timeout(0.1, [&] { return channel.receive(); })); });
    BOOST_TEST(!channel.try_send(1));
}

BOOST_AUTO_TEST_CASE(locking_two_mutexes_at_once_always_gets_through) {
    Mutex a;
    Mutex b;
    int inside = 0;
    const auto use = [&] {
        BOOST_TEST(++inside == 1);
        yield_();
        --inside;
    };
    std::lock(a, b);
    for (int n = 0; n < 9; ++n) {
        start_coroutine([&, n] {
            if (n % 3 == 2) {
                const std::scoped_lock lock(b);
                return use();
            }
            const std::scoped_lock lock(n % 3 == 0 ? a : b, n % 3 == 0 ? b : a);
            use();
        });
    }
    a.unlock();
    b.unlock();
    tick(10);
    BOOST_TEST(scheduler.coroutine_count() == 0U);
    BOOST_TEST((!a.is_locked() && !b.is_locked()));
}

BOOST_AUTO_TEST_CASE(a_channel_that_is_closed_and_then_destroyed_counts_as_closed) {
    auto from = std::make_unique<Channel<int>>();
    auto to = std::make_unique<Channel<int>>();
    const auto receiver = start_coroutine([&] { return from->receive().has_value(); });
    const auto sender = start_coroutine([&] { BOOST_CHECK_THROW(to->send(1), ChannelClosed); });
    for (auto* channel : {&from, &to}) {
        (*channel)->close();
        channel->reset();
    }
    BOOST_TEST(finish(sender) == 1U);
    BOOST_TEST(!receiver.value());
}

BOOST_AUTO_TEST_CASE(a_wait_for_a_mutex_whose_holder_the_waiter_has_paused_is_reported) {
    Mutex box;
    Owner level;
    const Coroutine<> talk = level.start_coroutine([&] {
        const std::scoped_lock mine(box);
        yield_(2);
    });
    const Coroutine<> menu = start_coroutine([&] {
        const PauseToken paused = level.hold();
        const std::scoped_lock mine(box);
    });
    BOOST_TEST(reported_once("whose holder it has paused"));

    start_coroutine([&] {
        const PauseToken paused = level.hold();
        when_all(WaitForFrames{1}, [&] { const std::scoped_lock mine(box); });
    }).stop();
    BOOST_TEST(reported_once("whose holder it has paused"));

    // Another's pause may end, so waiting it out is no fault.
    const Coroutine<> other = start_coroutine([&] {
        Owner unrelated;
        unrelated.pause();
        const std::scoped_lock mine(box);
    });
    tick(3);
    BOOST_TEST((take_reports() == "" && !talk.is_done()));
    menu.stop();
    BOOST_TEST(finish(other) == 5U);
}

BOOST_AUTO_TEST_CASE(a_scoped_lock_gives_a_semaphores_permit_back_on_a_stop) {
    Semaphore berths(2);
    const auto moor = [&](const char* name) {
        const std::scoped_lock berth(berths);
        note(name), wait_for_ever();
    };
    const Coroutine<> first = start_coroutine(moor, "a");
    start_coroutine(moor, "b"), start_coroutine(moor, "c");
    tick();
    BOOST_TEST(take_log() == "a b");
    first.stop(), tick();
    BOOST_TEST((take_log() == "c" && berths.available() == 0U));
}

BOOST_AUTO_TEST_SUITE_END()
