// Stacks on Windows: they commit memory as they grow, and an overflow is reported by name.

#ifdef _WIN32

#include "support/fixture.hpp"

#include <windows.h>

#include <cstdio>

using namespace weft;
using namespace weft::test;

namespace {

std::size_t committed(const StackBounds& stack) {
    std::size_t total = 0;
    MEMORY_BASIC_INFORMATION run{};
    for (const auto* at = static_cast<const std::byte*>(stack.low); at < stack.high; at += run.RegionSize) {
        VirtualQuery(at, &run, sizeof run);
        if (run.State == MEM_COMMIT) total += run.RegionSize;
    }
    return total;
}

[[gnu::noinline]] void go_down(std::size_t kibibytes, void (*bottom)()) {
    volatile char frame[1024];
    frame[0] = 1;
    kibibytes == 0 ? bottom() : go_down(kibibytes - 1, bottom);
    frame[1] = frame[0];
}

}  // namespace

BOOST_FIXTURE_TEST_CASE(a_stack_commits_memory_as_it_grows_and_can_be_unwound_and_used_again, Fixture) {
    StackBounds stack{};
    for (const std::size_t kibibytes : {100, 200}) {
        const auto deep = start_coroutine([&] {
            const auto outermost = guard("deep");
            stack = current_stack();
            yield_();
            go_down(kibibytes, wait_for_ever);
        });
        BOOST_TEST(committed(stack) < (kibibytes - 70) * 1024);
        tick();
        BOOST_TEST(committed(stack) > kibibytes * 1024);
        deep.stop();
        BOOST_TEST(take_log() == "~deep");
    }
}

// The next test runs this one in a process of its own.
BOOST_AUTO_TEST_CASE(overflowing, *boost::unit_test::disabled()) {
    AddVectoredExceptionHandler(0, [](EXCEPTION_POINTERS* exception) -> LONG {
        if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_STACK_OVERFLOW)
            TerminateProcess(GetCurrentProcess(), 7);
        return EXCEPTION_CONTINUE_SEARCH;
    });
    BOOST_TEST(install_overflow_handler());
    Scheduler().start_coroutine({"boss"}, [] { go_down(1000, [] {}); });
}

BOOST_AUTO_TEST_CASE(an_overflow_is_reported_by_name) {
    std::string program(MAX_PATH, '\0');
    program.resize(GetModuleFileNameA(nullptr, program.data(), MAX_PATH));
    FILE* child = _popen(('"' + program + "\" --run_test=overflowing 2>&1").c_str(), "r");
    BOOST_TEST_REQUIRE(child != nullptr);
    std::string output(4096, '\0');
    output.resize(std::fread(output.data(), 1, output.size(), child));
    BOOST_TEST(_pclose(child) == 7);
    BOOST_TEST(output.find("stack overflow in coroutine #1 'boss'") != output.npos, output);
}

#endif
