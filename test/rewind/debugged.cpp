// A host with a script of its own and two simulations, for gdb to look at.

#include "rewind/types.hpp"

#include <weft/rewind.hpp>
#include <weft/weft.hpp>

#include <csignal>

int main() {
    using namespace weft::test;
    weft::Scheduler scheduler;
    scheduler.start_coroutine({"menu"}, [] { weft::yield_(5.0); });
    const weft::Simulation<Input, Effect, View> first("libprobe.so");
    const weft::Simulation<Input, Effect, View> second("libprobe.so");
    return std::raise(SIGTRAP);
}
