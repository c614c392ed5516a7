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

// The last word of a block in use is its own address, so that a second free() is caught, and most overruns.
std::byte* tag_of(void* block) noexcept {
    return static_cast<std::byte*>(block) + region().blocks.size(block) - sizeof(block);
}

void* allocate(std::size_t size, std::size_t alignment) noexcept {
    Blocks& blocks = region().blocks;
    if (size > largest_heap || alignment > largest_heap) return nullptr;
    for (size += sizeof(void*);;) {
        if (void* block =
                alignment <= 16 ? blocks.allocate(size) : blocks.allocate_aligned(size, alignment)) {
            std::memcpy(tag_of(block), &block, sizeof(block));
            return block;
        }
        const std::size_t more = ((size + alignment) / growth + 1) * growth;
        if (blocks.get_size() + more > largest_heap) return nullptr;
        blocks.grow(more);
    }
}

std::byte* checked_tag_of(void* block) noexcept {
    const auto is_in_heap = [heap = heap_in_use()](const void* address) {
        return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(heap.start) <
               heap.size;
    };
    if (!is_in_heap(block) || !is_in_heap(tag_of(block)) || load<void*>(tag_of(block)) != block) {
        fatal(
            "a simulation called free(), realloc() or delete on memory that is its host's, is freed already, "
            "or was written past its end. Build it unsealed, with AddressSanitizer, to find where.");
    }
    return tag_of(block);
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
    if (block == nullptr) return;
    std::memset(checked_tag_of(block), 0, sizeof(block));
    region().blocks.deallocate(block);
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
