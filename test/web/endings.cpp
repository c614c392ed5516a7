// Ends the program from a script, in the way that its argument names.

#include <weft/weft.hpp>

#include <emscripten/em_asm.h>

#include <array>
#include <cstdio>
#include <cstdlib>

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

int main(int /*count*/, char** arguments) {
    const std::string_view how = arguments[1];
    std::atexit([] { std::puts("it has exited"); });
    weft::Scheduler scheduler;
    scheduler.start_coroutine({.name = "deep"}, [how] {
        if (how == "locals") with_locals();
        if (how == "calls") with_calls();
        if (how == "exit") std::exit(0);
        EM_ASM(throw new Error("from JavaScript"));
    });
}
