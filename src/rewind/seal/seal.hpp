#pragma once

// The seal is linked into a simulation's library, and gives it a heap, stacks and an end of its own. The
// linker turns each use of the C library's `name` into one of `__wrap_name`, unless allowed.txt lists it. So
// what the seal does not define in that way cannot be linked.

#include <weft/detail/crossing.hpp>

namespace weft::detail::rewind {

Mappings& mappings() noexcept;
void for_each_heap_part(FunctionRef<void(Range)> visit) noexcept;
Range stacks_in_use() noexcept;
bool bring_back_stacks(const std::byte* in_use) noexcept;
void close_unused_stacks() noexcept;

// Those functions, for code that may be linked without them.
struct Seal {
    decltype(&rewind::mappings) mappings;
    decltype(&rewind::for_each_heap_part) for_each_heap_part;
    decltype(&rewind::stacks_in_use) stacks_in_use;
    decltype(&rewind::bring_back_stacks) bring_back_stacks;
    decltype(&rewind::close_unused_stacks) close_unused_stacks;
};

// A mapping of stacks, as it is now, whatever has been rewound.
struct StackMapping {
    std::size_t stride;
    std::uint8_t open;  // how many of its stacks, from the first, can be used
    std::uint16_t idle_steps;
};
std::array<StackMapping, Mappings::most>& stack_mappings() noexcept;

// Null if the system refuses.
std::byte* map_pages(std::size_t size, bool is_usable) noexcept;

// In a library that is not sealed, its address is null.
extern "C" WEFT_WEAK WEFT_PER_LIBRARY const Seal weft_seal;
// Whom to ask for what the library cannot find out. Null while its statics are made.
extern const Host* host;

}  // namespace weft::detail::rewind
