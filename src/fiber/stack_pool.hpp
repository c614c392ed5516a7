#pragma once

#include "fiber/memory.hpp"

#include <weft/detail/memory.hpp>

#include <cstdint>
#include <list>

namespace weft::detail {

class StackPool;

// One mapping that holds up to 64 stacks. Bit n of each mask stands for stack n.
struct StackChunk {
    StackPool* pool = nullptr;
    std::size_t first = 0;  // the number of its first stack, among all of the pool's
    memory::Reservation memory{};
    std::uint64_t cold = 0;      // free, and holding no memory
    std::uint64_t prepared = 0;  // its guard is in place
};

struct Stack {
    StackChunk* chunk;
    std::byte* low;
    std::uint32_t size;
    std::uint16_t index;    // within its chunk
    std::uint16_t stagger;  // in bytes

    [[nodiscard]] std::byte* high() const noexcept { return low + size; }

    // Where use begins. Tops are staggered, or every fiber's hot frame would share the same cache sets.
    // Half a page is left to the frames, so that a shallow fiber still touches only one page.
    [[nodiscard]] std::byte* top() const noexcept { return high() - stagger; }

    [[nodiscard]] bool contains(const void* address) const noexcept {
        return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(low) < size;
    }

    // Gives back the pages that lie wholly below `address`, less a margin for a red zone.
    void discard_below(const void* address) const noexcept;
};

// Where a pool gets its own records, and its stacks. Null stands for operator new, and for the operating
// system.
struct StackSource {
    Heap* heap = nullptr;
    std::pmr::memory_resource* resource = nullptr;
};

// Guarded, lazily committed stacks of one size.
class StackPool : Pinned {
public:
    static constexpr std::size_t largest_size = std::size_t{1} << 30;

    // Throws std::invalid_argument below a page, and LimitError above largest_size.
    explicit StackPool(std::size_t requested_size, StackSource source = {});
    ~StackPool();

    [[nodiscard]] std::size_t requested_size() const noexcept { return requested_size_; }

    // Whether its stacks are the game's memory, whose pages are not weft's to give back.
    [[nodiscard]] bool borrows() const noexcept { return resource_ != nullptr; }
    // Of the stacks that are in use or warm, with their guards.
    [[nodiscard]] std::size_t held_bytes() const noexcept;
    [[nodiscard]] std::size_t resident_bytes() const noexcept;

    [[nodiscard]] bool has_free() const noexcept { return warm_ != 0; }
    [[nodiscard]] std::size_t free_count() const noexcept { return warm_; }

    // Of the stack that acquire() will give, if any is free.
    [[nodiscard]] const std::byte* next_top() const noexcept { return free_[warm_ - 1].top(); }

    void ensure_free() {
        if (!has_free()) release(acquire_cold());
    }
    // The reference is good until the next release.
    const Stack& take_free() noexcept {
        if (--warm_ < unused_) unused_ = warm_;
        return free_[warm_];
    }
    Stack acquire() {
        ensure_free();
        return take_free();
    }

    // Leaves the stack's memory alone, so a fiber may release its own just before its last switch.
    static void release(const Stack& stack) noexcept {
        StackPool& pool = *stack.chunk->pool;
        pool.free_[pool.warm_++] = stack;
    }

    // Makes `count` free stacks resident, and keeps that many from decaying.
    void reserve(std::size_t count);

    // One small step of giving back what has gone unused. Call it at a steady rate.
    void decay() noexcept {
        if (++age_ == decay_period) begin_period();
        if (surplus_ != 0 || scrubbed_ < to_scrub_) give_some_back();
    }

    void trim() noexcept;

private:
    static constexpr unsigned decay_period = 256;

    Stack stack_of(StackChunk& chunk, std::size_t index) const noexcept;
    Stack acquire_cold();
    StackChunk& add_chunk();
    void prepare(StackChunk& chunk, const Stack& stack) const;
    void unmap(const StackChunk& chunk) const noexcept;
    void cool_one() noexcept;
    void begin_period() noexcept;
    void give_some_back() noexcept;
    [[nodiscard]] std::uint64_t all_cold() const noexcept { return ~std::uint64_t{0} >> (64 - per_chunk_); }

    Vector<Stack> free_;      // with room for every stack; the last was used most recently
    std::size_t warm_ = 0;    // how many of those are free and resident
    std::size_t unused_ = 0;  // the least that warm_ has been in this period
    std::pmr::memory_resource* resource_;
    std::size_t requested_size_;
    std::size_t size_;
    std::size_t stride_;
    std::size_t per_chunk_;
    std::list<StackChunk, Allocator<StackChunk>> chunks_;  // Unmapped ones stay, for use again.
    Vector<StackChunk*> roomy_;                            // those with a cold stack
    std::size_t reserved_ = 0;
    std::size_t surplus_ = 0;
    std::size_t scrubbed_ = 0;  // The first so many free stacks have lost their deep pages.
    std::size_t to_scrub_ = 0;
    unsigned age_ = 0;
};

// A pool for each stack size that has been asked for.
class StackPools {
public:
    explicit StackPools(StackSource source = {}) : source_(source), pools_(source.heap) {}

    StackPool& of_size(std::size_t size) {
        for (StackPool& pool : pools_) {
            if (pool.requested_size() == size) return pool;
        }
        return pools_.emplace_back(size, source_);
    }

    void trim() noexcept {
        for (StackPool& pool : pools_) pool.trim();
    }
    void clear() noexcept { pools_.clear(); }

    auto begin() noexcept { return pools_.begin(); }
    auto end() noexcept { return pools_.end(); }

private:
    StackSource source_;
    std::list<StackPool, Allocator<StackPool>> pools_;
};

}  // namespace weft::detail
