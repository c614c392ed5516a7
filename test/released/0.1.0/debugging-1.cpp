#include <weft/weft.hpp>

#include <iostream>
#include <mutex>

void pass_through(weft::Mutex& first, weft::Mutex& second) {
    const std::scoped_lock outer(first);
    weft::yield_();
    const std::scoped_lock inner(second);
}

int main() {
    weft::Mutex gate, bridge;
    weft::Scheduler scheduler;
    scheduler.start_coroutine({"knight"}, [&] { pass_through(gate, bridge); });
    scheduler.start_coroutine({"troll"}, [&] { pass_through(bridge, gate); });
    scheduler.tick(1.0 / 60);

    scheduler.dump(std::cout);
    return scheduler.snapshot()[0].deadlocked ? 0 : 1;
}
