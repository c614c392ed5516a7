#pragma once

#include <weft/detail/memory.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace weft::detail {

// Memory that is kept for use again, in sizes that are powers of two.
class SpareBlocks {
public:
    SpareBlocks() noexcept = default;
    SpareBlocks(const SpareBlocks&) = delete;
    SpareBlocks& operator=(const SpareBlocks&) = delete;
    ~SpareBlocks() { shrink(0); }

    static std::uint8_t class_of(std::size_t size) noexcept {
        return static_cast<std::uint8_t>(std::bit_width(size - 1));
    }

    void* take(Heap* heap, std::uint8_t size_class, std::size_t alignment) {
        Spare*& first = first_[size_class];
        if (first == nullptr || reinterpret_cast<std::uintptr_t>(first) % alignment != 0)
            return allocate_block(heap, std::size_t{1} << size_class, alignment);
        --count_;
        return std::exchange(first, first->next);
    }
    void keep(void* block, std::uint8_t size_class) noexcept {
        first_[size_class] = ::new (block) Spare{first_[size_class]};
        ++count_;
    }
    // Frees up to `most` of those beyond the first `kept`.
    void shrink(std::size_t kept, std::size_t most = ~std::size_t{0}) noexcept {
        for (std::size_t size_class = 0; count_ > kept && size_class != first_.size(); ++size_class) {
            for (Spare*& first = first_[size_class]; first != nullptr && count_ > kept && most != 0;
                 --count_, --most)
                free_block(std::exchange(first, first->next));
        }
    }

private:
    struct Spare {
        Spare* next;
    };

    std::array<Spare*, 40> first_{};
    std::size_t count_ = 0;
};

}  // namespace weft::detail
