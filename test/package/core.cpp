// A user's program: it waits from a nested call.
#include <weft/weft.hpp>

#include <cstdio>
#include <sstream>

namespace {

void wait_half_a_second() { weft::yield_(weft::WaitForSeconds<>(0.5)); }

bool waits_and_stops() {
    weft::Scheduler scheduler;
    auto finisher = scheduler.start_coroutine([] {
        wait_half_a_second();
        return weft::frame();
    });
    auto looper = scheduler.start_coroutine([] {
        for (;;) wait_half_a_second();
    });
    for (int i = 0; i < 10; ++i) scheduler.tick(0.1);
    std::ostringstream dump;  // This needs the symbolizer's library.
    scheduler.dump(dump);
    looper.stop();
    return finisher.value() == 5 && looper.status() == weft::Status::Stopped && !dump.str().empty();
}

}  // namespace

int main() {
    std::printf("%d.%d.%d %s\n", WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR, WEFT_VERSION_PATCH,
                WEFT_VERSION_STRING);
    return waits_and_stops() ? 0 : 1;
}
