#pragma once

// This executable replaces operator new and the system's memory calls, to count them and to make them fail.
// Only the calling thread's are seen.

#include <cstddef>
#include <cstdint>

namespace weft::test {

struct Usage {
    std::int64_t allocations = 0;  // so far
    std::int64_t system_calls = 0;
    std::int64_t live_blocks = 0;
    std::int64_t live_bytes = 0;
    std::int64_t mapped_bytes = 0;
};

Usage usage() noexcept;

enum class Resource { Heap, SystemCalls, GameMemory };

// While it lives, lets `granted` requests pass and refuses the next; if `for_good`, all later ones too.
class Shortage {
public:
    Shortage(Resource resource, int granted, bool for_good) noexcept;
    Shortage(const Shortage&) = delete;
    Shortage& operator=(const Shortage&) = delete;
    ~Shortage();

    [[nodiscard]] bool has_struck() const noexcept { return struck_; }

    static bool refuses(Resource resource) noexcept;

private:
    Resource resource_;
    int granted_;
    bool for_good_;
    bool struck_ = false;
};

// Runs `function` on a new thread, under this one's shortage and on its account, and waits for it.
void go_on_in_another_thread(void (*function)(void*) noexcept, void* argument) noexcept;

}  // namespace weft::test
