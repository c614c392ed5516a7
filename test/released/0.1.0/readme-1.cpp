#include <weft/weft.hpp>

void open_door(double& angle) {  // a plain function
    weft::yield_(weft::WaitForSeconds<>(0.5));
    for (const double t : weft::over(1)) angle = 90 * t;
}

int main() {
    weft::Scheduler scheduler;
    double angle = 0;
    const auto script = scheduler.start_coroutine([&] {
        return weft::with_timeout(2, [&] { open_door(angle); });
    });
    while (!script.is_done()) scheduler.tick(1.0 / 60);
    return script.value() && angle == 90 ? 0 : 1;
}
