#include "resolver.hpp"

#include <dlfcn.h>
#include <netdb.h>

#include <atomic>
#include <chrono>
#include <string_view>
#include <thread>

namespace {

std::atomic<int> slow_lookups{0};
std::atomic<int> round_of_lookups{0};

void pause_briefly() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

}  // namespace

extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
    if (name != nullptr && std::string_view(name) == "slow.invalid") {
        const int round = round_of_lookups;
        ++slow_lookups;
        while (round_of_lookups == round) pause_briefly();
        --slow_lookups;
        return EAI_AGAIN;
    }
    addrinfo numeric = hints != nullptr ? *hints : addrinfo{};
    numeric.ai_flags |= AI_NUMERICHOST;
    const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
    return real(name, service, &numeric, found);
}

void weft::test::await_slow_lookup() {
    while (slow_lookups == 0) pause_briefly();
}

// A lookup's thread may begin late, in a later round.
void weft::test::end_slow_lookups() {
    for (; slow_lookups != 0; pause_briefly()) ++round_of_lookups;
}
