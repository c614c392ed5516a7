#include <weft/weft.hpp>

#include <iostream>

int main() {
    weft::Scheduler scheduler;
    scheduler.start_coroutine({"patrol"}, [] {
        for (;;) weft::yield_();
    });

    scheduler.start_trace();
    for (int frame = 0; frame < 3; ++frame) scheduler.tick(1.0 / 60);
    scheduler.stop_trace(std::cout);  // or a std::ofstream
}
