#pragma once

#include <thread>

namespace weft::test {

template <class Condition>
void await(Condition condition) {
    while (!condition()) std::this_thread::yield();
}

template <class F>
void on_another_thread(F function) {
    std::thread(std::move(function)).join();
}

}  // namespace weft::test
