#include <weft/weft.hpp>

struct Window {
    double& alpha;

    ~Window() {
        const weft::Shield shield;
        for (const double t : weft::over(0.5)) alpha = 1 - t;
    }
};

int main() {
    weft::Scheduler scheduler;
    double alpha = 1;
    const auto menu = scheduler.start_coroutine([&] {
        const Window window{alpha};
        for (;;) weft::yield_();
    });
    menu.stop();
    while (!menu.is_done()) scheduler.tick(1.0 / 60);
    return alpha == 0 && scheduler.frame() == 30 ? 0 : 1;
}
