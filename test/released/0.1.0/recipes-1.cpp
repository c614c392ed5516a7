#include <weft/weft.hpp>

#include <cassert>

using namespace weft;

void walk(double& x) {  // It never ends, and need not know what interrupts it.
    for (;;) {
        x += 2 * delta_time();
        yield_();
    }
}

int load(int bytes, double seconds) {
    yield_(seconds);
    return bytes;
}

void script() {
    // Do this until that. The result is the index of the first to end.
    double x = 0;
    Event alarm;
    const auto first = race([&] { walk(x); }, WaitUntil{[&] { return x > 3; }}, alarm);
    assert(first == 1);

    // Together: this takes as long as the slower one.
    const auto [map, music] = when_all([] { return load(300, 1); }, [] { return load(50, 2); });
    assert(map == 300 && music == 50);

    // A timeout gives a bool, or an optional if the function returns a value.
    const bool rang = with_timeout(0.5, alarm);
    const std::optional<int> bytes = with_timeout(2, [] { return load(70, 1); });
    assert(!rang && bytes == 70);
}

int main() {
    Scheduler scheduler;
    const auto running = scheduler.start_coroutine(script);
    while (!running.is_done()) scheduler.tick(1.0 / 60);
    running.value();
}
