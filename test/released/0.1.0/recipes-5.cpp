#include <weft/weft.hpp>

#include <cassert>

using namespace weft;

void bakery() {
    Channel<int> orders(2);  // The producer waits while two are unread.
    int baked = 0;
    const auto produce = [&] {
        for (int loaves = 1; loaves <= 5; ++loaves) orders.send(loaves);
        orders.close();
    };
    const auto consume = [&] {
        while (const auto loaves = orders.receive()) {  // until it is closed and empty
            yield_(0.2);
            baked += *loaves;
        }
    };
    when_all(produce, consume);
    assert(baked == 15 && frame() == 60);
}

Generator<char> typewriter(std::string text) {
    return Generator<char>([text](Generator<char>::Yield& yield) {
        for (const char letter : text) {
            yield_(0.1);    // suspends the reader
            yield(letter);  // hands it a value
        }
    });
}

void subtitles() {
    std::string shown;
    for (const char letter : typewriter("Hello")) shown += letter;
    assert(shown == "Hello" && frame() == 30);
}

int main() {
    Scheduler scheduler;
    const auto running = scheduler.start_coroutine([] { when_all(bakery, subtitles); });
    while (!running.is_done()) scheduler.tick(1.0 / 60);
    running.value();
}
