// Stacks for a sealed library. A checkpoint may bring back any stack that there has ever been. So its address
// space stays taken, and only ever holds stacks of one size. Its memory and its guards are given back while
// it is unused.

#include "fiber/memory.hpp"
#include "rewind/seal/seal.hpp"

#include <weft/errors.hpp>

#include <sys/mman.h>

extern "C" {
void* __real_mmap64(void* at, std::size_t size, int protection, int flags, int file, off64_t offset);
int __real_mprotect(void* start, std::size_t size, int protection);
int __real_madvise(void* start, std::size_t size, int advice);
}

namespace weft::detail {
namespace rewind {
namespace {

// A few mappings stay open for a while, since the frames that are played again will want them.
constexpr std::size_t most_idle_mappings = 16;
constexpr std::uint16_t most_idle_steps = 256;
constexpr int private_pages = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// For each mapping: 0 if it is free, or else 1 more than the number of its stacks that have been prepared.
// Unlike the mappings, this is rewound.
constinit std::array<std::uint8_t, Mappings::most> in_use{};

[[noreturn]] void refuse_stack() {
    throw LimitError(
        "weft: a simulation cannot have another stack. Each takes address space and two mappings: raise "
        "vm.max_map_count or RLIMIT_AS, lower stack_size, or use fewer coroutines.");
}

std::size_t index_of(const memory::Reservation& reservation) noexcept {
    std::size_t index = 1;
    while (mappings().ranges[index].start != reservation.base) ++index;
    return index;
}

bool open_stacks(std::size_t index, std::size_t count) noexcept {
    for (StackMapping& mapping = stack_mappings()[index]; mapping.open < count; ++mapping.open) {
        std::byte* low = mappings().ranges[index].start + mapping.open * mapping.stride + memory::guard_size;
        if (__real_mprotect(low, mapping.stride - memory::guard_size, PROT_READ | PROT_WRITE) != 0)
            return false;
    }
    return true;
}

// Closes the mappings that `wanted` does not use, except for a few that were used lately.
void close_idle(const std::uint8_t* wanted, std::uint16_t steps) noexcept {
    std::size_t idle = 0;
    for (std::size_t index = 1; index != mappings().count; ++index) {
        StackMapping& mapping = stack_mappings()[index];
        mapping.idle_steps = static_cast<std::uint16_t>(
            wanted[index] != 0 || mapping.open == 0 ? 0 : mapping.idle_steps + steps);
        if (wanted[index] != 0 || mapping.open == 0) continue;
        if (++idle <= most_idle_mappings && mapping.idle_steps < most_idle_steps) continue;
        const Range range = mappings().ranges[index];
        if (__real_mmap64(range.start, range.size, PROT_NONE, private_pages | MAP_FIXED, -1, 0) != MAP_FAILED)
            mapping.open = 0;
    }
}

}  // namespace

std::byte* map_pages(std::size_t size, bool is_usable) noexcept {
    void* start =
        __real_mmap64(nullptr, size, is_usable ? PROT_READ | PROT_WRITE : PROT_NONE, private_pages, -1, 0);
    return start != MAP_FAILED ? static_cast<std::byte*>(start) : nullptr;
}

Range stacks_in_use() noexcept { return {reinterpret_cast<std::byte*>(in_use.data()), in_use.size()}; }

bool bring_back_stacks(const std::byte* saved) noexcept {
    const auto* wanted = reinterpret_cast<const std::uint8_t*>(saved);
    for (std::size_t index = 1; index != mappings().count; ++index) {
        if (wanted[index] > 1 && !open_stacks(index, wanted[index] - 1U))
            return close_idle(in_use.data(), most_idle_steps), false;
    }
    return close_idle(wanted, 0), true;
}

void close_unused_stacks() noexcept { close_idle(in_use.data(), 1); }

}  // namespace rewind

memory::Reservation memory::reserve(std::size_t each, std::size_t count) {
    using namespace rewind;
    Mappings& all = mappings();
    std::size_t index = 1;
    while (index != all.count && (in_use[index] != 0 || stack_mappings()[index].stride != each)) ++index;
    if (index == all.count) {
        const std::size_t size = each * count + page_size();
        std::byte* start = index != Mappings::most ? map_pages(size, false) : nullptr;
        if (start == nullptr) refuse_stack();
        all.ranges[index] = {start, size};
        stack_mappings()[all.count++] = {each, 0, 0};
    }
    in_use[index] = 1;
    return {all.ranges[index].start, all.ranges[index].size};
}

void memory::release(const Reservation& reservation) noexcept {
    rewind::in_use[rewind::index_of(reservation)] = 0;
}

// A pool prepares the stacks of a mapping in their order.
void memory::prepare_stack(Reservation& reservation, std::byte* /*low*/, std::size_t /*size*/) {
    using namespace rewind;
    const std::size_t index = index_of(reservation);
    if (!open_stacks(index, in_use[index])) refuse_stack();
    ++in_use[index];
}

// A checkpoint has all that was live of a stack, so it loses nothing by this.
void memory::discard(std::byte* start, std::size_t size) noexcept {
    __real_madvise(start, size, MADV_DONTNEED);
}
// A game's own stack_memory lies in the heap.
void memory::guard(std::byte* /*start*/) noexcept {}
void memory::unguard(std::byte* /*start*/) noexcept {}

}  // namespace weft::detail
