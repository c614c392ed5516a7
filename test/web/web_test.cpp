#include "support/fixture.hpp"

#include <emscripten/emscripten.h>
#include <emscripten/eventloop.h>

namespace weft::test {

BOOST_FIXTURE_TEST_SUITE(web, Fixture)

BOOST_AUTO_TEST_CASE(a_callback_may_wake_a_script_and_is_refused_all_that_would_run_one) {
    Event rung;
    Owner owner;
    const Coroutine<> script = owner.start_coroutine([&] { yield_(rung), mark("woken"); });
    std::function<void()> callback = [&] {
        BOOST_CHECK_EXCEPTION(tick(), UsageError, says("ticked from a JavaScript callback"));
        BOOST_CHECK_EXCEPTION(start_coroutine([] {}), UsageError, says("started from a JavaScript callback"));
        BOOST_CHECK_EXCEPTION(script.stop(), UsageError, says("stopped from a JavaScript callback"));
        BOOST_CHECK_EXCEPTION(script.skip(), UsageError, says("skipped from a JavaScript callback"));
        BOOST_CHECK_EXCEPTION(owner.stop_all_coroutines(), UsageError, says("stopped from"));
        BOOST_CHECK_EXCEPTION(scheduler.stop_all_coroutines(), UsageError, says("stopped from"));
        BOOST_CHECK_EXCEPTION(owner.set_active(false), UsageError, says("deactivated from"));
        rung.set();
    };
    emscripten_set_timeout([](void* given) { (*static_cast<std::function<void()>*>(given))(); }, 0,
                           &callback);
    while (!rung.is_set()) next_animation_frame();
    scheduler.tick(next_animation_frame());
    BOOST_TEST((take_log() == "woken@1" && next_animation_frame() > 0));
}

BOOST_AUTO_TEST_CASE(what_needs_a_thread_or_the_main_loop_is_refused) {
    BOOST_CHECK_EXCEPTION(static_cast<void>(run_in_background([] {})), UsageError, says("needs a thread"));
    run([] { BOOST_CHECK_EXCEPTION(next_animation_frame(), UsageError, says("yield_")); });
    run([] { BOOST_CHECK_EXCEPTION(emscripten_sleep(1), UsageError, says("emscripten_sleep")); });
    BOOST_CHECK_NO_THROW(emscripten_sleep(1));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
