#include <weft/weft.hpp>

int main() {
    weft::Scheduler scheduler;
    weft::Owner door(scheduler);
    std::string log;
    const auto swing = [&](const std::string& way) {
        weft::yield_(10);
        log += way;
    };

    door.register_coroutine("swing", swing);
    door.start_coroutine("swing", "never ");
    door.stop_coroutine("swing");

    door.start_locked({.id = "hinge"}, swing, "open ");
    const auto last = door.start_locked({.id = "hinge"}, swing, "shut");
    while (!last.is_done()) scheduler.tick(1.0 / 60);
    return log == "open shut" && scheduler.frame() == 20 ? 0 : 1;
}
