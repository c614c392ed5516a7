// fork(), exit(), pthread_exit(), and what a crash reporter finds.

#include "support/child_process.hpp"
#include "support/fixture.hpp"

#include <pthread.h>

#include <fstream>
#include <future>
#include <thread>

using namespace weft;
using namespace weft::test;

namespace {

void tick_until_done(Scheduler& scheduler, const Coroutine<>& script) {
    for (; !script.is_done(); std::this_thread::yield()) scheduler.tick(dt);
}

// The size of the mapping that holds `address`.
std::size_t mapping_size(const void* address) {
    std::ifstream maps("/proc/self/maps");
    std::uintptr_t low = 0;
    std::uintptr_t high = 0;
    char dash = 0;
    for (std::string rest; maps >> std::hex >> low >> dash >> high && std::getline(maps, rest);) {
        if (reinterpret_cast<std::uintptr_t>(address) - low < high - low) return high - low;
    }
    return 0;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(process, Fixture)

BOOST_AUTO_TEST_CASE(after_a_fork_background_work_runs_and_what_was_under_way_fails) {
    std::promise<void> begun;
    std::promise<void> gate;
    const auto slow = start_coroutine(
        [&] { run_in_background([&] { begun.set_value(), gate.get_future().wait(); }).join(); });
    begun.get_future().wait();
    const ChildOutcome child = in_child_process([&] {
        const auto fresh = start_coroutine([] { return run_in_background([] { return 5; }).join(); });
        tick_until_done(scheduler, fresh);
        tick_until_done(scheduler, slow);
        return slow.status() == Status::Failed ? fresh.value() : 1;
    });
    BOOST_TEST(child.status == 5, child.errors);
    gate.set_value();
    tick_until_done(scheduler, slow);
    BOOST_TEST(slow.status() == Status::Finished);
}

BOOST_AUTO_TEST_CASE(exit_works_from_a_background_job_a_coroutine_a_generator_and_a_posted_function) {
    const std::function<void()> places[] = {
        [] { run_in_background([] { std::exit(3); }).join(); },
        [] { yield_(), std::exit(3); },
        [] { Generator<int>([](Generator<int>::Yield&) { std::exit(3); }).move_next(); },
        [] { Scheduler::current().post([] { std::exit(3); }); },
    };
    for (const auto& place : places) {
        const ChildOutcome child = in_child_process([&] {
            static Scheduler game;
            game.start_coroutine(wait_for_ever);
            game.start_coroutine(place);
            game.tick(dt);
            for (;;) pause();
            return 0;
        });
        BOOST_TEST(child.status == 3, "place " << &place - places << ": " << child.status << child.errors);
    }
}

// With LLVM's unwinder, glibc's pthread_exit() crashes at any catch, with or without weft.
#ifdef __GLIBCXX__
BOOST_AUTO_TEST_CASE(pthread_exit_in_a_coroutine_is_named_as_the_misuse) {
    const ChildOutcome child = in_child_process([] {
        std::thread([] { Scheduler().start_coroutine([] { pthread_exit(nullptr); }); }).join();
        return 0;
    });
    BOOST_TEST(child.status == -SIGABRT);
    BOOST_TEST(child.errors.find("pthread_exit()") != std::string::npos, child.errors);
}
#endif

// A crash reporter reads from the stack pointer to the end of its mapping.
BOOST_AUTO_TEST_CASE(each_of_a_games_first_thousands_of_stacks_is_a_mapping_of_its_own) {
    for (int n = 0; n < 4000; ++n) {
        start_coroutine([n] {
            if (n % 500 == 0) BOOST_TEST(mapping_size(current_stack().low) / 1024 - 256 < 16U);
            wait_for_ever();
        });
    }
}

BOOST_AUTO_TEST_SUITE_END()
