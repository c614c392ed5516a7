#include <weft/weft.hpp>

#include <any>

int main() {
    weft::Generator<std::any> script([](auto& yield) {
        yield(nullptr);
        yield(weft::WaitForSeconds<>(1));
    });
    weft::Scheduler scheduler;
    auto running = scheduler.start_coroutine(std::move(script));
    while (!running.is_done()) scheduler.tick(1.0 / 60);
    return scheduler.frame() == 61 ? 0 : 1;
}
