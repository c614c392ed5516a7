#pragma once

#include <weft/detail/memory.hpp>

#include <atomic>

namespace weft::detail {

class Heap {
public:
    // Keeps a new heap alive until something has been allocated from it.
    class Founder : Pinned {
    public:
        explicit Founder(std::pmr::memory_resource* resource);
        ~Founder() { heap->count_back(1); }

        Heap* const heap;
    };

    [[nodiscard]] bool has_resource() const noexcept { return resource_ != nullptr; }
    [[nodiscard]] std::size_t bytes() const noexcept {
        return sizeof(Heap) + bytes_out_.load(std::memory_order_relaxed);
    }

private:
    friend void* allocate_from(Heap* heap, std::size_t size, std::size_t alignment);
    friend void give_back(Heap* heap, void* memory, std::size_t size, std::size_t alignment) noexcept;

    explicit Heap(std::pmr::memory_resource* resource) noexcept : resource_(resource) {}
    void count_back(std::size_t size) noexcept;

    std::pmr::memory_resource* resource_;
    std::atomic<std::size_t> bytes_out_{1};  // Atomic, since a generator may go to another thread.
};

}  // namespace weft::detail
