#pragma once

#include <weft/detail/crossing.hpp>

namespace weft::detail::rewind {

// An allocator over the memory that follows it. It knows its large gaps, so that a checkpoint can leave them
// out. What it hands out of those is zeroed, since a restore has not put their bytes back.
class Blocks {
public:
    static constexpr std::size_t alignment = 16;

    explicit Blocks(std::size_t room) noexcept;

    // Null if there is no room.
    void* allocate(std::size_t size, std::size_t aligned_to) noexcept;
    void free(void* memory) noexcept;
    // Whether `memory` could be what allocate() gave, and size_of() can be trusted.
    [[nodiscard]] bool holds(const void* memory) const noexcept;
    [[nodiscard]] static std::size_t size_of(const void* memory) noexcept;
    // This object, and all that is not in a large gap.
    void for_each_part(FunctionRef<void(Range)> visit) noexcept;

private:
    struct Block;
    static constexpr std::size_t least_gap = 4096;
    static constexpr std::size_t gaps = least_gap / alignment;  // the index of their list

    Block* take(std::size_t size) noexcept;
    Block* split(Block* block, std::size_t size) noexcept;
    void resize(Block* block, std::size_t size) noexcept;
    void release(Block* block, Block* earlier_gap) noexcept;
    void unlist(Block* block, Block*& earlier_gap) noexcept;

    // The free blocks of each small size, and then the gaps, in order of address.
    std::array<Block*, gaps + 1> lists_{};
    std::array<std::uint64_t, gaps / 64> has_any_{};
    alignas(alignment) std::byte* top_;
    std::byte* end_;
    std::size_t last_size_ = 0;
};

}  // namespace weft::detail::rewind
