#include "rewind/seal/blocks.hpp"

#include <algorithm>
#include <functional>

namespace weft::detail::rewind {

// No two free ones are neighbours, and none is last.
struct Blocks::Block {
    static constexpr std::size_t header = alignment;

    static Block* at(const void* start, std::ptrdiff_t offset = 0) noexcept {
        return reinterpret_cast<Block*>(static_cast<std::byte*>(const_cast<void*>(start)) + offset);
    }
    static Block* of(const void* memory) noexcept { return at(memory, -std::ptrdiff_t{header}); }
    std::byte* start() noexcept { return reinterpret_cast<std::byte*>(this); }
    std::byte* end() noexcept { return start() + size; }
    [[nodiscard]] std::size_t list() const noexcept { return std::min(size / alignment, gaps); }

    std::uint32_t size_before;  // 0 for the first
    std::uint32_t size;
    std::uint64_t is_free;
    alignas(alignment) Block* next;  // These are the user's while it is in use.
    Block* previous;
};

Blocks::Blocks(std::size_t room) noexcept : top_(reinterpret_cast<std::byte*>(this + 1)), end_(top_ + room) {}

void Blocks::resize(Block* block, std::size_t size) noexcept {
    block->size = static_cast<std::uint32_t>(size);
    if (block->end() == top_) {
        last_size_ = size;
    } else {
        Block::at(block->end())->size_before = block->size;
    }
}

// Gives what follows its first `size` bytes, as a block that is in use.
Blocks::Block* Blocks::split(Block* block, std::size_t size) noexcept {
    const std::size_t rest_size = block->size - size;
    resize(block, size);
    Block* rest = Block::at(block->end());
    rest->is_free = 0;
    resize(rest, rest_size);
    return rest;
}

void Blocks::unlist(Block* block, Block*& earlier_gap) noexcept {
    const std::size_t list = block->list();
    (block->previous != nullptr ? block->previous->next : lists_[list]) = block->next;
    if (block->next != nullptr) block->next->previous = block->previous;
    if (list == gaps) earlier_gap = block->previous;
    if (list != gaps && lists_[list] == nullptr) has_any_[list / 64] &= ~(std::uint64_t{1} << list % 64);
    block->is_free = 0;
}

// `earlier_gap` may be null. It shortens the search for the place of a new gap.
void Blocks::release(Block* block, Block* earlier_gap) noexcept {
    if (Block* after = Block::at(block->end()); block->end() != top_ && after->is_free != 0) {
        unlist(after, earlier_gap);
        resize(block, block->size + after->size);
    }
    if (Block* before = Block::at(block, -std::ptrdiff_t{block->size_before});
        before != block && before->is_free != 0) {
        unlist(before, earlier_gap);
        resize(before, before->size + block->size);
        block = before;
    }
    if (block->end() == top_) {
        top_ = block->start();
        last_size_ = block->size_before;
        return;
    }
    const std::size_t list = block->list();
    block->is_free = 1;
    block->previous = list == gaps ? earlier_gap : nullptr;
    const auto link = [&]() -> Block*& {
        return block->previous != nullptr ? block->previous->next : lists_[list];
    };
    while (list == gaps && link() != nullptr && link() < block) block->previous = link();
    block->next = std::exchange(link(), block);
    if (block->next != nullptr) block->next->previous = block;
    if (list != gaps) has_any_[list / 64] |= std::uint64_t{1} << list % 64;
}

// The smallest that fits of the small ones, or else the lowest gap that does, or else the top.
Blocks::Block* Blocks::take(std::size_t size) noexcept {
    Block* block = nullptr;
    for (std::size_t list = size / alignment; list < gaps && block == nullptr; list = (list / 64 + 1) * 64) {
        if (const std::uint64_t fitting = has_any_[list / 64] >> list % 64; fitting != 0)
            block = lists_[list + static_cast<std::size_t>(std::countr_zero(fitting))];
    }
    const bool was_left_out = block == nullptr;
    if (was_left_out) block = lists_[gaps];
    while (block != nullptr && block->size < size) block = block->next;

    if (block == nullptr) {
        if (size > static_cast<std::size_t>(end_ - top_)) return nullptr;
        block = Block::at(std::exchange(top_, top_ + size));
        std::memset(block->start(), 0, size);
        block->size_before = static_cast<std::uint32_t>(last_size_);
        return resize(block, size), block;
    }
    Block* earlier_gap = nullptr;
    unlist(block, earlier_gap);
    // What is left of a gap may be too small to stay one.
    const std::size_t kept = block->size - size < least_gap ? block->size : size;
    if (was_left_out) std::memset(block->start() + Block::header, 0, kept - Block::header);
    if (block->size - size >= sizeof(Block)) release(split(block, size), earlier_gap);
    return block;
}

void* Blocks::allocate(std::size_t size, std::size_t aligned_to) noexcept {
    const std::size_t whole =
        std::max(Block::header + (size + alignment - 1) / alignment * alignment, sizeof(Block));
    Block* block = take(aligned_to <= alignment ? whole : whole + aligned_to + sizeof(Block));
    if (block == nullptr) return nullptr;
    if (aligned_to > alignment) {
        const auto earliest =
            reinterpret_cast<std::uintptr_t>(block->start() + sizeof(Block) + Block::header);
        Block* skipped = std::exchange(block, split(block, sizeof(Block) + (0 - earliest) % aligned_to));
        release(skipped, nullptr);
    }
    return block->start() + Block::header;
}

void Blocks::free(void* memory) noexcept { release(Block::of(memory), nullptr); }

bool Blocks::holds(const void* memory) const noexcept {
    Block* block = Block::of(memory);
    const auto* first = reinterpret_cast<const std::byte*>(this + 1);
    return !std::less<const void*>()(block, first) && std::less<const void*>()(memory, top_) &&
           block->is_free == 0 && block->size >= sizeof(Block) && block->size <= top_ - block->start();
}

std::size_t Blocks::size_of(const void* memory) noexcept { return Block::of(memory)->size - Block::header; }

void Blocks::for_each_part(FunctionRef<void(Range)> visit) noexcept {
    auto* from = reinterpret_cast<std::byte*>(this);
    for (Block* gap = lists_[gaps]; gap != nullptr; gap = gap->next) {
        visit({from, static_cast<std::size_t>(gap->start() + sizeof(Block) - from)});
        from = gap->end();
    }
    visit({from, static_cast<std::size_t>(top_ - from)});
}

}  // namespace weft::detail::rewind
