// What a yield and a start cost in WebAssembly. It fails if memory grows over a million starts.

#include <weft/weft.hpp>

#include <emscripten/em_asm.h>
#include <emscripten/emscripten.h>
#include <emscripten/heap.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace {

// Of five runs, for each of `count`.
double median_nanoseconds(int count, const auto& run) {
    std::array<double, 5> times{};
    for (double& time : times) {
        const double began = emscripten_get_now();
        run();
        time = (emscripten_get_now() - began) * 1e6 / count;
    }
    std::ranges::sort(times);
    return times[2];
}

double resident_megabytes() {
    return EM_ASM_DOUBLE({ return process.memoryUsage.rss() / 1e6; });
}

}  // namespace

int main() {
    weft::Scheduler scheduler;
    for (int count = 0; count != 1000; ++count) {
        scheduler.start_coroutine([] {
            for (;;) weft::yield_();
        });
    }
    std::printf("a yield among 1,000: %.0f ns\n", median_nanoseconds(200'000, [&] {
                    for (int frame = 0; frame != 200; ++frame) scheduler.tick(1.0 / 60);
                }));
    scheduler.stop_all_coroutines();

    int started = 0;
    const auto start_many = [&] {
        scheduler.start_coroutine([&] {
            for (int count = 0; count != 200'000; ++count) weft::start_coroutine([&] { ++started; });
        });
    };
    start_many();
    const std::size_t heap = emscripten_get_heap_size();
    const double resident = resident_megabytes();
    std::printf("a start and its end: %.0f ns\n", median_nanoseconds(200'000, start_many));
    std::printf("over a million starts: the heap from %zu to %zu bytes, the process from %.0f to %.0f MB\n",
                heap, emscripten_get_heap_size(), resident, resident_megabytes());
    return started == 1'200'000 && emscripten_get_heap_size() == heap && resident_megabytes() < resident + 100
               ? 0
               : 1;
}
