// What a switch and a quick stop leave in the processor and in the C++ runtime.

#include "fiber/exception_state.hpp"
#include "fiber/quick_stop/cleanup_run.hpp"
#include "fiber/quick_stop/frame_cache.hpp"
#include "support/fixture.hpp"

#ifndef _MSC_VER
#include <cxxabi.h>
#endif

#include <cfenv>
#include <cstring>

namespace weft::test {

BOOST_FIXTURE_TEST_CASE(each_fiber_keeps_its_rounding_mode_and_begins_with_its_starters, Fixture) {
    const auto expect_for_ever = [](int mode) {
        for (;; yield_()) BOOST_TEST(std::fegetround() == mode);
    };
    start_coroutine([=] {
        std::fesetround(FE_UPWARD);
        start_coroutine(expect_for_ever, FE_UPWARD);
        std::fesetround(FE_DOWNWARD);
        expect_for_ever(FE_DOWNWARD);
    });
    start_coroutine(expect_for_ever, FE_TONEAREST);
    Generator<int> modes([](Generator<int>::Yield& yield) {
        std::fesetround(FE_TOWARDZERO);
        for (;;) yield(std::fegetround());
    });
    for (int frame = 0; frame < 3; ++frame) {
        tick();
        BOOST_TEST((modes.move_next() && modes.current() == FE_TOWARDZERO));
        BOOST_TEST(std::fegetround() == FE_TONEAREST);
    }
}

BOOST_AUTO_TEST_CASE(the_same_runtime_is_accepted_through_another_address) {
    detail::require_same_runtime([]() noexcept { return std::uncaught_exceptions(); });
    BOOST_TEST(std::uncaught_exceptions() == 0);
}

#ifndef _MSC_VER
// The catch stands for a noexcept function built by g++ 16, which begins a catch before std::terminate.
BOOST_AUTO_TEST_CASE(the_runtime_finds_no_type_in_the_exception_of_a_quick_stop) {
    if (sanitized) return;  // Every stop is a throw there.
    struct {
        std::byte rest_of_task[256];
        detail::CleanupRun run;
    } task;
    std::memset(&task, 0xff, sizeof(task));
    detail::FrameCache cache(nullptr);  // It knows nothing, so the runtime unwinds.
    const std::type_info* type = nullptr;
    try {
        task.run.begin(cache, UINTPTR_MAX, nullptr);
    } catch (...) {
        type = abi::__cxa_current_exception_type();
    }
    detail::exception_state().uncaught = 0;
    BOOST_TEST((type == nullptr));
}
#endif

}  // namespace weft::test
