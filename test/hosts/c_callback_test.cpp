#include "support/fixture.hpp"

extern "C" void call_back_from_c(void (*callback)());

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_CASE(a_stop_through_a_c_function_runs_its_callers_destructors, Fixture) {
    const auto script = start_coroutine([this] {
        const auto held = guard("held");
        call_back_from_c([] { yield_(100); });
    });
    script.stop();
    BOOST_TEST(take_log() == "~held");
}
