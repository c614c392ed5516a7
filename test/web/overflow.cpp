// Overflows weft's stack or, with an argument, the browser's.

#include <weft/weft.hpp>

#include <array>

namespace {

volatile int depth = 0;
char* volatile last = nullptr;

[[gnu::noinline]] void with_locals() {
    std::array<char, 1000> local{};
    last = local.data();
    if (depth >= 0) with_locals();
    last = nullptr;
}

[[gnu::noinline]] void with_calls() {
    if (depth >= 0) with_calls();
    last = nullptr;
}

}  // namespace

int main(int count, char** /*arguments*/) {
    weft::Scheduler scheduler;
    scheduler.start_coroutine({.name = "deep"}, count == 1 ? with_locals : with_calls);
}
