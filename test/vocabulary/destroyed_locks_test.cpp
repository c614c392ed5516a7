// A lock or a channel may go before the scripts that use it.

#include "support/fixture.hpp"

#include <mutex>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(destroyed_locks, Fixture)

void hold_for(Mutex& mutex, int frames) {
    const std::scoped_lock held(mutex);
    yield_(frames);
}

BOOST_AUTO_TEST_CASE(the_holder_of_a_mutex_goes_on_and_its_waiters_are_told) {
    auto box = std::make_unique<Mutex>();
    const auto holder = start_coroutine(hold_for, std::ref(*box), 5);
    const auto waiter = start_coroutine([&] { BOOST_CHECK_THROW(hold_for(*box, 1), WaitAbandoned); });
    box.reset();
    BOOST_TEST(finish(waiter) == 1U);
    BOOST_TEST(finish(holder) == 5U);
    holder.value();
}

BOOST_AUTO_TEST_CASE(a_mutex_may_go_before_the_scheduler_that_unwinds_its_holder) {
    auto box = std::make_unique<Mutex>();
    const auto holder = start_coroutine(hold_for, std::ref(*box), 5);
    box.reset();
    destroy_scheduler();
    BOOST_TEST(holder.status() == Status::Stopped);
}

BOOST_AUTO_TEST_CASE(the_holder_of_an_old_mutex_does_not_unlock_a_new_one_in_its_place) {
    std::optional<Mutex> box(std::in_place);
    const auto old = start_coroutine([&] {
        const std::scoped_lock held(*box);
        yield_();
        hold_for(*box, 1);
        BOOST_TEST(!box->is_locked());
        start_coroutine(hold_for, std::ref(*box), 5);
    });
    box.emplace();
    finish(old);
    BOOST_TEST(box->is_locked());
    tick(5);
    BOOST_TEST(!box->is_locked());
}

BOOST_AUTO_TEST_CASE(permits_may_be_released_after_their_semaphore_has_gone) {
    auto seats = std::make_unique<Semaphore>(2);
    const auto sit = [&](int frames) {
        Semaphore& own = *seats;
        own.acquire();
        const OnExit leave([&] { own.release(); });
        yield_(frames);
    };
    const auto first = start_coroutine(sit, 1);
    const auto second = start_coroutine(sit, 9);
    seats.reset();
    tick();
    second.stop();
    BOOST_TEST((first.status() == Status::Finished && second.status() == Status::Stopped));
}

BOOST_AUTO_TEST_CASE(a_new_semaphore_in_the_place_of_an_old_one_gets_its_own_permits) {
    run([] {
        for (int round = 0; round < 3; ++round) {
            Semaphore turn;
            turn.release();
            BOOST_TEST(turn.try_acquire());
        }
    });
}

BOOST_AUTO_TEST_CASE(a_loop_over_a_channel_that_goes_while_its_body_waits_is_told) {
    auto orders = std::make_unique<Channel<int>>(2);
    BOOST_TEST(orders->try_send(3));
    const auto cook = start_coroutine([&] {
        for (const int frames : *orders) yield_(frames);
    });
    orders.reset();
    finish(cook);
    BOOST_TEST(reported_once("a Channel was destroyed"));
}

BOOST_AUTO_TEST_CASE(a_permit_of_an_old_semaphore_does_not_go_to_the_one_in_its_place) {
    std::optional<Semaphore> slots(std::in_place, 2);
    start_coroutine([&slots = *slots] { slots.acquire(), yield_(2), slots.release(); });
    start_coroutine(
        [&slots = *slots] { with_timeout(1, [&] { slots.acquire(); }), yield_(2), slots.release(); });
    slots.emplace(1);
    start_coroutine([&] { slots->acquire(), yield_(3), slots->release(); });
    tick(2);
    BOOST_TEST(slots->available() == 0U);
    tick();
    BOOST_TEST(slots->available() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
