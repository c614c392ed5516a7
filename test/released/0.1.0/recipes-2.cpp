#include <weft/weft.hpp>

#include <cassert>

using namespace weft;
using namespace std::chrono_literals;

void script() {
    // Tween a number, or any vector type with +, - and *. It ends exactly on the target.
    double angle = 0;
    tween(angle, 90, 0.5, easing::out_back);
    assert(angle == 90 && frame() == 30);

    // For anything else, loop once a frame as t goes from 0 to 1.
    std::string bar;
    for (double t : over(500ms)) bar.assign(static_cast<std::size_t>(20 * t), '#');
    assert(bar.size() == 20 && frame() == 60);

    // Repeat. Unlike yield_(0.11) in a loop, this does not round each turn up to whole frames.
    int health = 100;
    for (auto n : every(0.11)) {
        health -= 2;
        if (n == 10) break;
    }
    assert(health == 80 && frame() == 60 + 66);

    // Spread work over frames: check() waits only when this frame's 2 ms of real time are spent.
    // How many frames that takes depends on the machine, so keep it out of a replayed simulation.
    std::vector<int> heights(200'000);
    TimeSlice slice(2ms);
    for (std::size_t cell = 1; cell != heights.size(); ++cell) {
        heights[cell] = (31 * heights[cell - 1] + 7) % 256;
        slice.check();
    }
}

int main() {
    Scheduler scheduler;
    const auto running = scheduler.start_coroutine(script);
    while (!running.is_done()) scheduler.tick(1.0 / 60);
    running.value();
}
