#include "core/current.hpp"
#include "fiber/shared_stacks.hpp"

namespace weft {
namespace detail {
namespace {

constexpr std::size_t usual_alignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

// It lies just before its block, at the end of as many bytes as the block's alignment.
struct alignas(16) Header {
    Heap* heap;
    std::uint64_t size : 56;  // with the header
    std::uint64_t alignment_bits : 8;
};

bool is_games(const Heap* heap) noexcept { return heap != nullptr && heap->has_resource(); }

}  // namespace

// The sanitizer would take a misaligned block for a fault of weft's, before this can refuse it.
WEFT_NO_SANITIZE("alignment")
void* allocate_from(std::pmr::memory_resource* resource, std::size_t size, std::size_t alignment) {
    if (resource == nullptr)
        return alignment <= usual_alignment ? ::operator new(size)
                                            : ::operator new (size, std::align_val_t{alignment});
    void* volatile memory = nullptr;  // The compiler may take allocate() at its word that it gives no null.
    const auto refuse = [size](const char* why) {
        throw LimitError("weft: the game's memory resource refused " + std::to_string(size) + " bytes (" +
                         why + "). Raise its budget, or use fewer coroutines.");
    };
    try {
        memory = resource->allocate(size, alignment);
    } catch (const std::exception& error) {
        refuse(error.what());
    }
    if (memory == nullptr) refuse("it gave null");
    if (reinterpret_cast<std::uintptr_t>(memory) % alignment == 0) return memory;
    resource->deallocate(memory, size, alignment);
    throw UsageError("weft: the game's memory resource was asked for an alignment of " +
                     std::to_string(alignment) +
                     " bytes, and gave less. Its do_allocate() must honour its second argument.");
}

void give_back(std::pmr::memory_resource* resource, void* memory, std::size_t size,
               std::size_t alignment) noexcept {
    if (resource != nullptr) return resource->deallocate(memory, size, alignment);
    // Not a conditional expression, for which clang 19 calls both.
    if (alignment <= usual_alignment) return ::operator delete(memory);
    ::operator delete (memory, std::align_val_t{alignment});
}

Heap::Founder::Founder(std::pmr::memory_resource* resource)
    : heap(new (allocate_from(resource, sizeof(Heap), alignof(Heap))) Heap(resource)) {}

void Heap::count_back(std::size_t size) noexcept {
    race_detector::publish(this);
    if (bytes_out_.fetch_sub(size, std::memory_order_acq_rel) != size) return;
    race_detector::receive(this);
    give_back(resource_, this, sizeof(Heap), alignof(Heap));
}

void* allocate_from(Heap* heap, std::size_t size, std::size_t alignment) {
    void* memory = allocate_from(heap != nullptr ? heap->resource_ : nullptr, size, alignment);
    if (heap != nullptr) heap->bytes_out_.fetch_add(size, std::memory_order_relaxed);
    return memory;
}

void give_back(Heap* heap, void* memory, std::size_t size, std::size_t alignment) noexcept {
    give_back(heap != nullptr ? heap->resource_ : nullptr, memory, size, alignment);
    if (heap != nullptr) heap->count_back(size);
}

void* allocate_block(Heap* heap, std::size_t size, std::size_t alignment) {
    alignment = std::max(alignment, sizeof(Header));
    std::byte* block = static_cast<std::byte*>(allocate_from(heap, alignment + size, alignment)) + alignment;
    new (block - sizeof(Header))
        Header{heap, alignment + size, static_cast<std::uint8_t>(std::countr_zero(alignment))};
    if (!is_games(heap)) sanitizers::inner_block_made(block, size);
    return block;
}

void* try_allocate_block(Heap* heap, std::size_t size, std::size_t alignment) noexcept {
    try {
        return allocate_block(heap, size, alignment);
    } catch (...) {
        return nullptr;
    }
}

void free_block(void* block) noexcept {
    if (block == nullptr) return;
    const Header header = static_cast<const Header*>(block)[-1];
    const std::size_t alignment = std::size_t{1} << header.alignment_bits;
    if (!is_games(header.heap)) sanitizers::inner_block_freed(block);
    give_back(header.heap, static_cast<std::byte*>(block) - alignment, header.size, alignment);
}

Heap* current_heap() noexcept {
    const Core* core = Core::find_current();
    return core != nullptr ? core->heap : nullptr;
}

void* OnHeap::operator new(std::size_t size) { return operator new(size, current_heap()); }
void* OnHeap::operator new(std::size_t size, std::align_val_t alignment) {
    return operator new(size, alignment, current_heap());
}
void* OnHeap::operator new(std::size_t size, Heap* heap) {
    return allocate_block(heap, size, usual_alignment);
}
void* OnHeap::operator new(std::size_t size, std::align_val_t alignment, Heap* heap) {
    return allocate_block(heap, size, static_cast<std::size_t>(alignment));
}
void OnHeap::operator delete(void* block) noexcept { free_block(block); }
void OnHeap::operator delete(void* block, std::align_val_t /*alignment*/) noexcept { free_block(block); }
void OnHeap::operator delete(void* block, Heap* /*heap*/) noexcept { free_block(block); }
void OnHeap::operator delete(void* block, std::align_val_t /*alignment*/, Heap* /*heap*/) noexcept {
    free_block(block);
}

}  // namespace detail

MemoryUse Scheduler::memory_use() const {
    core_->check_thread();
    MemoryUse use{core_->heap->bytes(), 0, 0};
    const auto add = [&use](detail::StackPools& pools) {
        for (const detail::StackPool& pool : pools) {
            use.stack_bytes += pool.held_bytes();
            use.stack_bytes_touched += pool.resident_bytes();
        }
    };
    add(*core_->stacks);
    if (core_->generator_stacks != nullptr) {
        const std::scoped_lock lock(detail::process_mutex(detail::Shared::Stacks));
        add(*core_->generator_stacks);
    }
    return use;
}

}  // namespace weft
