#include "support/fixture.hpp"

void patrol_without_exceptions(int& steps, int& destroyed);

BOOST_FIXTURE_TEST_CASE(code_without_exceptions_has_its_destructors_run_by_a_stop_in_either_wait,
                        weft::test::Fixture) {
    int steps = 0;
    int destroyed = 0;
    for (const int frames : {31, 40}) {
        const auto patrol =
            weft::start_coroutine(patrol_without_exceptions, std::ref(steps), std::ref(destroyed));
        tick(frames);
        patrol.stop();
        BOOST_TEST(patrol.status() == weft::Status::Stopped);
    }
    BOOST_TEST(steps == 2);
    BOOST_TEST(destroyed == 2);
}
