#include <weft/weft.hpp>

#include <iostream>

void say(const char* line, double seconds) {
    std::cout << "frame " << weft::frame() << ": " << line << '\n';
    weft::yield_(weft::WaitForSeconds<>(seconds));
}

int greet(int visitors) {
    say("Who goes there?", 1);
    say("Come in.", 0.5);
    return visitors + 1;
}

int main() {
    weft::Scheduler scheduler;
    const weft::Coroutine<int> guard = scheduler.start_coroutine(greet, 2);  // runs up to its first wait
    while (!guard.is_done()) scheduler.tick(1.0 / 60);
    return guard.value() == 3 && scheduler.frame() == 90 ? 0 : 1;
}
