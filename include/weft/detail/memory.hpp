#pragma once

// How what belongs to a scheduler comes from its SchedulerOptions::memory.

#include <weft/detail/pinned.hpp>

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <new>
#include <string>
#include <vector>

namespace weft::detail {

// A scheduler's resource, and a count of what is out. It lasts until its last block is back, which may be
// after its scheduler has gone.
class Heap;

// That of the current scheduler, or null if there is none.
[[nodiscard]] Heap* current_heap() noexcept;

// Null stands for the global operator new. A refusal by a game's resource is thrown as LimitError.
[[nodiscard]] void* allocate_from(Heap* heap, std::size_t size, std::size_t alignment);
[[nodiscard]] void* allocate_from(std::pmr::memory_resource* resource, std::size_t size,
                                  std::size_t alignment);
void give_back(Heap* heap, void* memory, std::size_t size, std::size_t alignment) noexcept;
void give_back(std::pmr::memory_resource* resource, void* memory, std::size_t size,
               std::size_t alignment) noexcept;

// A block remembers its heap and its size. The second gives null for a refusal.
[[nodiscard]] void* allocate_block(Heap* heap, std::size_t size, std::size_t alignment);
[[nodiscard]] void* try_allocate_block(Heap* heap, std::size_t size, std::size_t alignment) noexcept;
void free_block(void* block) noexcept;

// A base for a class whose objects are blocks. `new (heap) T` names the heap, and `new T` takes the current
// one.
struct OnHeap {
    static void* operator new(std::size_t size);
    static void* operator new(std::size_t size, std::align_val_t alignment);
    static void* operator new(std::size_t size, Heap* heap);
    static void* operator new(std::size_t size, std::align_val_t alignment, Heap* heap);
    static void operator delete(void* block) noexcept;
    static void operator delete(void* block, std::align_val_t alignment) noexcept;
    static void operator delete(void* block, Heap* heap) noexcept;
    static void operator delete(void* block, std::align_val_t alignment, Heap* heap) noexcept;
};

// It has no default, so that no container can use the wrong memory by oversight.
template <class T, class Source = Heap>
struct Allocator {
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    Allocator(Source* from) noexcept : source(from) {}
    template <class Other>
    Allocator(const Allocator<Other, Source>& other) noexcept : source(other.source) {}

    // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer
    [[nodiscard]] T* allocate(std::size_t count) {
        return static_cast<T*>(allocate_from(source, count * sizeof(T), alignof(T)));
    }
    void deallocate(T* memory, std::size_t count) noexcept {
        give_back(source, memory, count * sizeof(T), alignof(T));
    }
    // NOLINTEND(bugprone-sizeof-expression)
    bool operator==(const Allocator&) const noexcept = default;

    Source* source;
};

template <class T, class Source = Heap>
using Vector = std::vector<T, Allocator<T, Source>>;
using String = std::basic_string<char, std::char_traits<char>, Allocator<char>>;

struct FreeBlock {
    void operator()(void* block) const noexcept { free_block(block); }
};
template <class T>
using Array = std::unique_ptr<T[], FreeBlock>;

// Its pages stay untouched, unless T's constructor does something. No destructor is ever run.
template <class T>
Array<T> make_array(Heap* heap, std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    Array<T> array(static_cast<T*>(allocate_block(heap, count * sizeof(T[1]), alignof(T))));
    std::uninitialized_default_construct_n(array.get(), count);
    return array;
}

}  // namespace weft::detail
