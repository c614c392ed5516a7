// A profiler may interrupt any instruction and ask for a backtrace. These tests do so at every one, by
// setting the processor's trap flag, which stays set across a switch.

#include "support/fixture.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <ucontext.h>

#include <array>
#include <csignal>

using namespace weft;
using namespace weft::test;

namespace {

constexpr greg_t trap_flag = 0x100;

volatile bool stepping = false;
volatile int steps = 0;
volatile int bad_traces = 0;

// A trace is good if it gets past the signal's frame, ends, and has only addresses of code in it.
void on_trap(int /*number*/, siginfo_t* /*info*/, void* context) {
    greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
    flags = stepping ? flags | trap_flag : flags & ~trap_flag;
    std::array<void*, 128> trace{};
    const auto depth = static_cast<std::size_t>(backtrace(trace.data(), trace.size()));
    const auto is_code = [](void* address) {
        Dl_info library;
        return dladdr(address, &library) != 0;
    };
    if (depth < 3 || depth == trace.size() || !std::all_of(trace.begin(), trace.begin() + depth, is_code))
        bad_traces = bad_traces + 1;
    steps = steps + 1;
}

// It runs once unwatched, since the unwinder cannot be entered from inside the loader or itself.
template <class Action>
void check_each_instruction_of(Action action) {
    std::array<void*, 4> trace{};
    backtrace(trace.data(), trace.size());
    action();

    struct sigaction ours {};
    struct sigaction before {};
    ours.sa_flags = SA_SIGINFO;
    ours.sa_sigaction = on_trap;
    sigaction(SIGTRAP, &ours, &before);
    steps = 0;
    bad_traces = 0;
    stepping = true;
    std::raise(SIGTRAP);
    action();
    stepping = false;
    sigaction(SIGTRAP, &before, nullptr);
    BOOST_TEST(+steps > 50);
    BOOST_TEST(+bad_traces == 0);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(a_backtrace_works_at_every_instruction, Fixture)

BOOST_AUTO_TEST_CASE(of_a_resume) {
    for (int n = 0; n < 6; ++n) {
        start_coroutine([n] {
            for (;;) n < 4 ? yield_() : yield_(dt);
        });
    }
    check_each_instruction_of([&] { tick(2); });
}

BOOST_AUTO_TEST_CASE(of_a_wake_and_a_race) {
    Event event;
    for (int n = 0; n < 4; ++n) {
        start_coroutine([&] {
            for (;;) yield_(event), with_timeout(9, event);
        });
    }
    check_each_instruction_of([&] { event.pulse(), tick(), event.pulse(), tick(); });
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(of_a_start_and_an_end) {
    check_each_instruction_of([&] {
        start_coroutine([] { start_coroutine([] {}), yield_(); });
        tick();
    });
}

BOOST_AUTO_TEST_CASE(of_a_generators_start_step_and_end) {
    check_each_instruction_of([] {
        Generator<int> numbers([](Generator<int>::Yield& yield) { yield(1), yield(2); });
        while (numbers.move_next()) continue;
    });
}

BOOST_AUTO_TEST_SUITE_END()
