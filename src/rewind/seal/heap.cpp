// malloc() for a sealed library. All its blocks lie in one range, which is kept short since checkpoints copy
// it.

#define BOOST_DISABLE_ASSERTS

#include "base/assert.hpp"
#include "rewind/seal/seal.hpp"

#include <boost/interprocess/mem_algo/rbtree_best_fit.hpp>
#include <boost/interprocess/sync/mutex_family.hpp>

#include <algorithm>
#include <cerrno>

namespace weft::detail::rewind {
namespace {

using Blocks = boost::interprocess::rbtree_best_fit<boost::interprocess::null_mutex_family, void*, 16>;

constexpr std::size_t largest_heap = std::size_t{1} << 30;
constexpr std::size_t growth = std::size_t{16} << 10;

// The blocks follow it.
struct Region {
    Mappings mappings;
    alignas(64) Blocks blocks{growth, 0};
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

void* allocate(std::size_t size, std::size_t alignment) noexcept {
    Blocks& blocks = region().blocks;
    if (size > largest_heap || alignment > largest_heap) return nullptr;
    for (;;) {
        void* block = alignment <= 16 ? blocks.allocate(size) : blocks.allocate_aligned(size, alignment);
        const std::size_t more = ((size + alignment) / growth + 1) * growth;
        if (block != nullptr || blocks.get_size() + more > largest_heap) return block;
        blocks.grow(more);
    }
}

void* checked(void* block) noexcept {
    const Range heap = heap_in_use();
    if (reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(heap.start) >= heap.size)
        fatal(
            "a simulation called free(), realloc() or delete on memory that is not its own, such as its "
            "host's.");
    return block;
}

}  // namespace

Mappings& mappings() noexcept { return region().mappings; }

Range heap_in_use() noexcept {
    return {reinterpret_cast<std::byte*>(&region().blocks), region().blocks.get_size()};
}

void shrink_heap() noexcept {
    if (region().blocks.get_free_memory() > 8 * growth) region().blocks.shrink_to_fit();
}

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
    if (block != nullptr) region().blocks.deallocate(checked(block));
}
WEFT_USED void* __wrap_realloc(void* old, std::size_t size) noexcept {
    void* block = allocate(size, 1);
    if (block == nullptr || old == nullptr) return block;
    std::memcpy(block, old, std::min(size, region().blocks.size(checked(old))));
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
