#pragma once

#include <weft/detail/memory.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace weft::detail {

// Memory that is kept for use again. Sizes go up in sixteens to 512 bytes, and then in powers of two.
class SpareBlocks : Pinned {
public:
    ~SpareBlocks() { shrink(0); }

    void* take(Heap* heap, std::size_t size, std::size_t alignment) {
        Spare*& first = first_of(size);
        if (first == nullptr || reinterpret_cast<std::uintptr_t>(first) % alignment != 0)
            return allocate_block(heap, size <= 512 ? (size + 15) / 16 * 16 : std::bit_ceil(size), alignment);
        --count_;
        return std::exchange(first, first->next);
    }
    void keep(void* block, std::size_t size) noexcept {
        first_of(size) = ::new (block) Spare{first_of(size)};
        ++count_;
    }
    // Frees up to `most` of those beyond the first `kept`.
    void shrink(std::size_t kept, std::size_t most = ~std::size_t{0}) noexcept {
        for (std::size_t at = 0; count_ > kept && at != first_.size(); ++at) {
            for (Spare*& first = first_[at]; first != nullptr && count_ > kept && most != 0; --count_, --most)
                free_block(std::exchange(first, first->next));
        }
    }

private:
    struct Spare {
        Spare* next;
    };

    Spare*& first_of(std::size_t size) noexcept {
        return first_[size <= 512 ? (size + 15) / 16
                                  : 23 + static_cast<std::size_t>(std::bit_width(size - 1))];
    }

    std::array<Spare*, 64> first_{};
    std::size_t count_ = 0;
};

}  // namespace weft::detail
