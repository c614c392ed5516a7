// Stacks for a sealed library. A checkpoint may bring back any stack that there has ever been, and cannot
// bring back its guard. So a mapping stays until the end, and only ever holds stacks of one size.

#include "fiber/memory.hpp"
#include "rewind/seal/seal.hpp"

#include <weft/errors.hpp>

#include <sys/mman.h>

#include <bitset>

extern "C" void* __real_mmap64(void* at, std::size_t size, int protection, int flags, int file,
                               off64_t offset);
extern "C" int __real_mprotect(void* start, std::size_t size, int protection);

namespace weft::detail {
namespace {

constinit std::bitset<rewind::Mappings::most> in_use;  // Unlike the mappings, this is rewound.

[[noreturn]] void refuse_stack() {
    throw LimitError(
        "weft: a simulation cannot have another stack. Each takes address space and two mappings: raise "
        "vm.max_map_count or RLIMIT_AS, lower stack_size, or use fewer coroutines.");
}

}  // namespace

std::byte* rewind::map_pages(std::size_t size, bool is_usable) noexcept {
    void* start = __real_mmap64(nullptr, size, is_usable ? PROT_READ | PROT_WRITE : PROT_NONE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start != MAP_FAILED ? static_cast<std::byte*>(start) : nullptr;
}

memory::Reservation memory::reserve(std::size_t each, std::size_t count) {
    rewind::Mappings& all = rewind::mappings();
    std::size_t index = 1;
    while (index != all.count && (in_use[index] || all.strides[index] != each)) ++index;
    if (index == all.count) {
        const std::size_t size = each * count + page_size();
        std::byte* start = index != rewind::Mappings::most ? rewind::map_pages(size, false) : nullptr;
        if (start == nullptr) refuse_stack();
        all.ranges[index] = {start, size};
        all.strides[all.count++] = each;
    }
    in_use[index] = true;
    return {all.ranges[index].start, all.ranges[index].size};
}

void memory::release(const Reservation& reservation) noexcept {
    std::size_t index = 1;
    while (rewind::mappings().ranges[index].start != reservation.base) ++index;
    in_use[index] = false;
}

void memory::prepare_stack(Reservation& /*reservation*/, std::byte* low, std::size_t size) {
    if (__real_mprotect(low, size, PROT_READ | PROT_WRITE) != 0) refuse_stack();
}

void memory::discard(std::byte* /*start*/, std::size_t /*size*/) noexcept {}
// A game's own stack_memory lies in the heap, which is copied whole.
void memory::guard(std::byte* /*start*/) noexcept {}
void memory::unguard(std::byte* /*start*/) noexcept {}

}  // namespace weft::detail
