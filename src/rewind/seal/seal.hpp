#pragma once

// The seal is linked into a simulation's library, and gives it a heap, stacks and an end of its own. The
// linker turns each use of the C library's `name` into one of `__wrap_name`, unless allowed.txt lists it. So
// what the seal does not define in that way cannot be linked.

#include <weft/detail/crossing.hpp>

namespace weft::detail::rewind {

struct Seal {
    Mappings& (*mappings)() noexcept;
    Range (*heap)() noexcept;
    void (*after_step)(double dt) noexcept;
};

Mappings& mappings() noexcept;
Range heap_in_use() noexcept;
void shrink_heap() noexcept;
// Null if the system refuses.
std::byte* map_pages(std::size_t size, bool is_usable) noexcept;

// In a library that is not sealed, its address is null.
extern "C" WEFT_WEAK WEFT_PER_LIBRARY const Seal weft_seal;
// Whom to ask for what the library cannot find out. Null while its statics are made.
extern const Host* host;

}  // namespace weft::detail::rewind
