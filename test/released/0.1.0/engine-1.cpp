#include <weft/weft.hpp>

int main() {
    int errors = 0;
    weft::Scheduler scheduler({.on_error = [&](const weft::ErrorReport&) { ++errors; }});
    const weft::CurrentGuard current = scheduler.make_current();  // for free functions and Owner()
    const weft::Phase before_render = scheduler.add_phase("BeforeRender");
    scheduler.reserve(100);  // so that a burst of starts causes no hitch

    const auto script = weft::start_coroutine([&] {
        const int level = weft::run_in_background([] { return 42; }).join();
        weft::yield_(weft::WaitForPhase{before_render});
        return level;
    });

    while (!script.is_done()) {
        scheduler.begin_frame(1.0 / 60);
        while (scheduler.begin_fixed_step()) scheduler.run(weft::Phase::FixedUpdate);  // and step the physics
        scheduler.run(weft::Phase::Update);
        scheduler.run(weft::Phase::LateUpdate);
        scheduler.run(before_render);  // and render
        scheduler.run(weft::Phase::EndOfFrame);
    }
    return script.value() == 42 && errors == 0 ? 0 : 1;
}
