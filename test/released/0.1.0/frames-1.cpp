#include <weft/weft.hpp>

int main() {
    weft::Scheduler scheduler;
    const auto fuse = scheduler.start_coroutine([] { weft::yield_(1.0); });
    {
        const weft::PauseToken frozen = fuse.hold();
        for (int n = 0; n < 100; ++n) scheduler.tick(1.0 / 60);
    }
    while (!fuse.is_done()) scheduler.tick(1.0 / 60);
    return scheduler.frame() == 160 ? 0 : 1;
}
