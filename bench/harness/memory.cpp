#include "harness/memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

thread_local std::uint64_t allocations = 0;

void* counted(void* block) {
    if (block == nullptr) throw std::bad_alloc();
    ++allocations;
    return block;
}

}  // namespace

// The standard library's array and nothrow forms call these.
void* operator new(std::size_t size) { return counted(std::malloc(std::max<std::size_t>(size, 1))); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    const auto unit = static_cast<std::size_t>(alignment);
    return counted(std::aligned_alloc(unit, (std::max(size, unit) + unit - 1) / unit * unit));
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { operator delete(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    operator delete(block);
}

namespace bench {

double resident_bytes() {
    std::ifstream status("/proc/self/status");
    double kib = 0;
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("RssAnon:") || line.starts_with("VmPTE:")) {
            kib += std::stod(line.substr(line.find(':') + 1));
        }
    }
    if (kib == 0) throw std::runtime_error("cannot read memory use from /proc/self/status");
    return kib * 1024;
}

std::uint64_t allocation_count() { return allocations; }

void sweep_caches() {
    static std::vector<unsigned char> junk(std::size_t{64} << 20);
    volatile unsigned char* const bytes = junk.data();
    for (std::size_t at = 0; at < junk.size(); at += 64) bytes[at] = static_cast<unsigned char>(at >> 6U);
}

}  // namespace bench
