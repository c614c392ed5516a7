#pragma once

#include <chrono>
#include <stdexcept>
#include <thread>

namespace weft::test {

// Other threads work in real time. The limit only turns a hang into a failure.
template <class Condition>
void await(Condition condition) {
    for (int turns = 600'000; !condition(); std::this_thread::sleep_for(std::chrono::microseconds(100))) {
        if (--turns == 0) throw std::runtime_error("what the test waited for never happened");
    }
}

template <class F>
void on_another_thread(F function) {
    std::thread(std::move(function)).join();
}

}  // namespace weft::test
