// What must need no memory once a scheduler is warm.

#include "faults/allocator.hpp"
#include "support/fixture.hpp"

namespace weft::test {
namespace {

// Allocations and system calls for memory.
template <class F>
std::int64_t requests_of(F action) {
    const Usage before = usage();
    action();
    const Usage after = usage();
    return after.allocations - before.allocations + after.system_calls - before.system_calls;
}

struct SteadyFixture : Fixture {
    // Of 100 coroutines that each call `wait` in a loop.
    template <class Wait>
    std::int64_t allocations_of(Wait wait) {
        int resumes = 0;
        Owner owner;
        for (int index = 0; index < 100; ++index) {
            owner.start_coroutine([&] {
                for (;; ++resumes) wait();
            });
        }
        tick(20);
        resumes = 0;
        const std::int64_t before = usage().allocations;
        tick(300);
        const std::int64_t made = usage().allocations - before;
        BOOST_TEST(resumes >= 5000);
        return made;
    }
};

BOOST_FIXTURE_TEST_SUITE(steady_state, SteadyFixture)

BOOST_AUTO_TEST_CASE(a_listener_allocates_nothing_whatever_else_it_waits_for) {
    Signal<std::array<int, 100>> hit;
    Signal<int> healed;
    const auto emitter = start_coroutine([&] {
        for (;; yield_()) hit.emit({}), healed.emit(1);
    });
    BOOST_TEST(allocations_of([&] { hit.next(), yield_(); }) == 0);
    BOOST_TEST(allocations_of([&] { first_of(hit, healed); }) == 0);
    BOOST_TEST(allocations_of([&] { race([&] { hit.next(); }, [&] { healed.next(); }); }) == 0);
    emitter.stop();
}

BOOST_AUTO_TEST_CASE(a_cold_start_is_seen_to_need_memory) {
    const Usage before = usage();
    scheduler.start_coroutine([] {});
    const Usage after = usage();
    BOOST_TEST(after.allocations > before.allocations);
    BOOST_TEST(after.mapped_bytes > before.mapped_bytes);
}

BOOST_AUTO_TEST_CASE(a_warm_resume_from_a_wait_for_time_or_a_phase_allocates_nothing) {
    BOOST_TEST(allocations_of([] { yield_(); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(3); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(0.05); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(WaitForSeconds<UnscaledTime>(0.05)); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(WaitForSeconds<FixedTime>(0.05)); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(WaitForSeconds<RealTime>(0)); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(WaitForFixedUpdate{}); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(WaitForLateUpdate{}); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(WaitForEndOfFrame{}); }) == 0);
}

BOOST_AUTO_TEST_CASE(a_warm_resume_from_a_predicate_a_child_or_a_race_of_waits_allocates_nothing) {
    BOOST_TEST(allocations_of([] { yield_(WaitUntil([] { return frame() % 2 == 0; })); }) == 0);
    BOOST_TEST(allocations_of([] { yield_(start_coroutine([] { yield_(); })); }) == 0);
    BOOST_TEST(allocations_of([] { race(WaitForFrames(2), WaitForSeconds<>(3600)); }) == 0);
}

BOOST_AUTO_TEST_CASE(a_warm_everyday_call_allocates_nothing) {
    BOOST_TEST(allocations_of([] {
                   double x = 0;
                   delay(1.5 * dt), tween(x, 1, Speed{60}),
                       tween_to(
                           x, [] { return 3; }, dt);
                   for (const double by : shake(dt)) x = by;
               }) == 0);
    BOOST_TEST(allocations_of([] {
                   std::array<Coroutine<>, 12> handles;
                   for (std::size_t at = 0; at != handles.size(); ++at)
                       handles[at] = start_coroutine([at] { yield_(1 + at % 3); });
                   for (const std::size_t index : when_each(handles)) handles[index].value();
               }) == 0);
}

BOOST_AUTO_TEST_CASE(a_warm_tween_or_combinator_allocates_nothing) {
    constexpr auto brief = [] { yield_(); };
    const auto glide = [] {
        double value = 0;
        tween(value, 1, 2.5 * dt);
    };
    BOOST_TEST(allocations_of(glide) == 0);
    BOOST_TEST(allocations_of([=] { when_all(brief, brief); }) == 0);
    BOOST_TEST(allocations_of([=] { static_cast<void>(with_timeout(1, brief)); }) == 0);
    BOOST_TEST(allocations_of([=] { static_cast<void>(with_timeout(dt, [] { yield_(9); })); }) == 0);
    BOOST_TEST(allocations_of([=] { static_cast<void>(run_while([] { return true; }, brief)); }) == 0);
}

BOOST_AUTO_TEST_CASE(a_warm_resume_from_an_event_or_a_semaphore_allocates_nothing) {
    Event event;
    Semaphore semaphore(0);
    const Coroutine<> pulse = scheduler.start_coroutine([&] {
        for (;; yield_()) {
            event.set();
            event.reset();
        }
    });
    BOOST_TEST(allocations_of([&] { yield_(event); }) == 0);
    pulse.stop();

    const Coroutine<> supply = scheduler.start_coroutine([&] {
        for (;; yield_()) semaphore.release(50);
    });
    BOOST_TEST(allocations_of([&] { semaphore.acquire(); }) == 0);
    supply.stop();
}

BOOST_AUTO_TEST_CASE(a_warm_start_and_finish_allocates_nothing) {
    int sum = 0;
    Owner owner;
    const auto start_some = [&] {
        sum += scheduler.start_coroutine([](int given) { return given; }, 1).value();
        owner.start_coroutine({"short name"}, [&] {
            yield_();
            ++sum;
        });
        tick();
    };
    start_some();
    const auto start_many = [&] {
        for (int round = 1; round < 200; ++round) start_some();
    };
    BOOST_TEST(requests_of(start_many) == 0);
    BOOST_TEST(sum == 400);
}

BOOST_AUTO_TEST_CASE(a_burst_after_reserve_allocates_nothing) {
    constexpr std::size_t count = 3000;
    scheduler.reserve(count);
    tick(1000);  // What is reserved does not decay.
    const auto burst = [&] {
        for (std::size_t index = 0; index < count; ++index) {
            scheduler.start_coroutine([] {
                yield_();
                yield_(0.05);
            });
        }
        tick(4);
    };
    const std::int64_t before = usage().allocations;
    const std::int64_t mapped = usage().mapped_bytes;
    burst();
    const Usage after = usage();
    BOOST_TEST(after.allocations == before);
    BOOST_TEST(after.mapped_bytes == mapped);
    BOOST_TEST(scheduler.coroutine_count() == 0U);
}

BOOST_AUTO_TEST_CASE(a_million_races_against_an_hour_long_timer_leave_memory_flat) {
    constexpr int racers = 1000;
    constexpr int frames = sanitized ? 100 : 1000;
    int won = 0;
    for (int index = 0; index < racers; ++index) {
        scheduler.start_coroutine([&] {
            while (race(WaitForSeconds<>(3600), WaitForFrames(1)) == 1) ++won;
        });
    }
    tick(10);
    const Usage before = usage();
    tick(frames);
    const Usage after = usage();
    BOOST_TEST(won == racers * (frames + 10));
    BOOST_TEST(after.live_bytes == before.live_bytes);
    BOOST_TEST(after.mapped_bytes == before.mapped_bytes);
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace weft::test
