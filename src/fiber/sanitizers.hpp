#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/pinned.hpp>
#include <weft/detail/transfer.hpp>

#include <cstdint>

// Tells the sanitizers and Valgrind about stacks and switches. The sanitizers' entry points are weak
// symbols, so it is the program's flags that decide, not those that weft was built with.

#ifdef __ELF__
extern "C" {
WEFT_WEAK void __sanitizer_start_switch_fiber(void** fake_stack, const void* low, std::size_t size);
WEFT_WEAK void __tsan_switch_to_fiber(void* fiber, unsigned flags);
WEFT_WEAK void* __asan_addr_is_in_fake_stack(void* fake_stack, void* address, void** begin, void** end);
}
#endif

namespace weft::detail::sanitizers {

inline bool active() noexcept {
#ifdef __ELF__
    const std::uintptr_t either = reinterpret_cast<std::uintptr_t>(&__sanitizer_start_switch_fiber) |
                                  reinterpret_cast<std::uintptr_t>(&__tsan_switch_to_fiber);
    return WEFT_UNLIKELY(either != 0);
#else
    return false;
#endif
}

void create(FiberId& fiber, const std::byte* low, std::size_t size) noexcept;

// Just before a switch. With no place for the fake stack, the fiber is leaving for good.
void announce(void** fake_stack, FiberId& from, const FiberId& to) noexcept;

// Inlined, since ThreadSanitizer allows no return between its switch and the real one.
WEFT_ALWAYS_INLINE void leave(void** fake_stack, FiberId& from, const FiberId& to) noexcept {
    announce(fake_stack, from, to);
#ifdef __ELF__
    if (__tsan_switch_to_fiber != nullptr) __tsan_switch_to_fiber(to.thread, 0);
#endif
}

// Just after a switch.
void arrive(void* fake_stack, FiberId& from, const void* stopped_at) noexcept;

// AddressSanitizer may keep a local variable off the stack. This gives an address in the real frame for
// such a variable of `suspended`, or of the running fiber if that is null, and any other address unchanged.
const void* real_address(const void* address, const FiberId* suspended) noexcept;

// For a block that lies inside one from operator new. Valgrind would take that for lost, since nothing points
// to its start.
void inner_block_made(const void* block, std::size_t size) noexcept;
void inner_block_freed(const void* block) noexcept;

// While it lives, Valgrind lets this thread read the dead part of a stack.
class Unchecked : Pinned {
public:
    Unchecked() noexcept;
    ~Unchecked();
};

void stack_mapped(const std::byte* low, std::size_t size) noexcept;
void stack_unmapped(const std::byte* low, std::size_t size) noexcept;

}  // namespace weft::detail::sanitizers
