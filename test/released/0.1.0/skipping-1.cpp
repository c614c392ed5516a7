#include <weft/weft.hpp>

int main() {
    weft::Scheduler scheduler;
    weft::Event pressed_a;
    double camera = 0;
    int sounds = 0;
    const auto scene = scheduler.start_coroutine([&] {
        for (const double t : weft::over(3)) camera = 100 * t;
        if (!weft::is_skipping()) ++sounds;
        weft::yield_(weft::Skippable{pressed_a});
        const weft::NoSkip fade_out;
        weft::yield_(10);
    });

    scheduler.tick(1.0 / 60);
    scene.skip();
    while (!scene.is_done()) scheduler.tick(1.0 / 60);
    return camera == 100 && sounds == 0 && scheduler.frame() == 11 ? 0 : 1;
}
