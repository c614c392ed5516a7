// malloc() for a sealed library.

#include "base/assert.hpp"
#include "rewind/seal/blocks.hpp"
#include "rewind/seal/seal.hpp"

#include <algorithm>
#include <cerrno>
#include <new>

namespace weft::detail::rewind {
namespace {

// The blocks follow it. Only they are rewound.
struct Region {
    Mappings mappings;
    std::array<StackMapping, Mappings::most> stack_mappings;
    alignas(64) Blocks blocks{largest_heap};
};

Region& region() noexcept {
    static constinit Region* made = nullptr;
    if (made != nullptr) return *made;
    constexpr std::size_t size = sizeof(Region) + largest_heap;
    std::byte* start = map_pages(size, true);
    if (start == nullptr)
        fatal("the system has no address space for a simulation's heap, which takes 1 GiB.");
    made = new (start) Region;
    made->mappings.count = 1;
    made->mappings.ranges[0] = {start, size};
    return *made;
}

// The last word of a block in use is its own address, so that a second free() is caught, and most overruns.
std::byte* tag_of(void* block) noexcept {
    return static_cast<std::byte*>(block) + Blocks::size_of(block) - sizeof(block);
}

void* allocate(std::size_t size, std::size_t alignment) noexcept {
    if (size > largest_heap || alignment > largest_heap) return nullptr;
    void* block = region().blocks.allocate(size + sizeof(void*), alignment);
    if (block != nullptr) std::memcpy(tag_of(block), &block, sizeof(block));
    return block;
}

std::byte* checked_tag_of(void* block) noexcept {
    if (!region().blocks.holds(block) || load<void*>(tag_of(block)) != block) {
        fatal(
            "a simulation called free(), realloc() or delete on memory that is its host's, is freed already, "
            "or was written past its end. Build it unsealed, with AddressSanitizer, to find where.");
    }
    return tag_of(block);
}

}  // namespace

Mappings& mappings() noexcept { return region().mappings; }

std::array<StackMapping, Mappings::most>& stack_mappings() noexcept { return region().stack_mappings; }
void for_each_heap_part(FunctionRef<void(Range)> visit) noexcept { region().blocks.for_each_part(visit); }

extern "C" {

WEFT_USED void* __wrap_malloc(std::size_t size) noexcept { return allocate(size, 1); }
WEFT_USED void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
    return allocate(size, alignment);
}
WEFT_USED int __wrap_posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
    *block = allocate(size, alignment);
    return *block != nullptr ? 0 : ENOMEM;
}
WEFT_USED void* __wrap_calloc(std::size_t count, std::size_t size) noexcept {
    void* block = size == 0 || count <= largest_heap / size ? allocate(count * size, 1) : nullptr;
    return block != nullptr ? std::memset(block, 0, count * size) : nullptr;
}
WEFT_USED void __wrap_free(void* block) noexcept {
    if (block == nullptr) return;
    std::memset(checked_tag_of(block), 0, sizeof(block));
    region().blocks.free(block);
}
WEFT_USED void* __wrap_realloc(void* old, std::size_t size) noexcept {
    void* block = allocate(size, 1);
    if (block == nullptr || old == nullptr) return block;
    const auto old_size = static_cast<std::size_t>(checked_tag_of(old) - static_cast<std::byte*>(old));
    std::memcpy(block, old, std::min(size, old_size));
    __wrap_free(old);
    return block;
}
WEFT_USED char* __wrap_strdup(const char* text) noexcept {
    const std::size_t size = std::strlen(text) + 1;
    void* block = allocate(size, 1);
    return static_cast<char*>(block != nullptr ? std::memcpy(block, text, size) : nullptr);
}
}

}  // namespace weft::detail::rewind
