#include "fiber/sanitizers.hpp"

#include "fiber/leak_roots.hpp"
#include "fiber/memory.hpp"

#include <utility>

#if defined(__ELF__) && __has_include(<valgrind/memcheck.h>) && !defined(NVALGRIND)
#include <weft/detail/process.hpp>

#include <valgrind/memcheck.h>

#include <map>
#define WEFT_VALGRIND 1
#endif

#ifdef __ELF__
extern "C" {
WEFT_WEAK void __sanitizer_finish_switch_fiber(void* fake_stack, const void** low, std::size_t* size);
WEFT_WEAK void __asan_handle_no_return();
WEFT_WEAK void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
WEFT_WEAK void* __asan_get_current_fake_stack();
WEFT_WEAK void __lsan_register_root_region(const void* start, std::size_t size);
WEFT_WEAK void __lsan_unregister_root_region(const void* start, std::size_t size);
WEFT_WEAK void* __tsan_get_current_fiber();
WEFT_WEAK void* __tsan_create_fiber(unsigned flags);
WEFT_WEAK void __tsan_destroy_fiber(void* fiber);
}
#endif

namespace weft::detail::sanitizers {

#ifdef WEFT_VALGRIND

namespace {

// Unless it knows the stacks, Valgrind takes a switch to a near one for a huge frame.
void tell_valgrind(const std::byte* low, std::size_t size, bool mapped) noexcept {
    if (RUNNING_ON_VALGRIND == 0) return;
    const std::scoped_lock lock(process_mutex(Shared::Sanitizers));
    static Immortal<std::map<const std::byte*, unsigned>> ids;
    if (mapped) {
        // It does not see MADV_GUARD_INSTALL, and its leak check would read the guard.
        VALGRIND_MAKE_MEM_NOACCESS(low - memory::guard_size, memory::guard_size);
        ids.value[low] = VALGRIND_STACK_REGISTER(low, low + size - 1);
    } else {
        const unsigned id = ids.value.extract(low).mapped();
        VALGRIND_STACK_DEREGISTER(id);
        VALGRIND_MAKE_MEM_UNDEFINED(low - memory::guard_size,
                                    memory::guard_size + size);  // It may be the game's.
    }
}

}  // namespace

void inner_block_made(const void* block, std::size_t size) noexcept {
    VALGRIND_MALLOCLIKE_BLOCK(block, size, 0, 0);
}
void inner_block_freed(const void* block) noexcept { VALGRIND_FREELIKE_BLOCK(block, 0); }

Unchecked::Unchecked() noexcept { VALGRIND_DISABLE_ERROR_REPORTING; }
Unchecked::~Unchecked() { VALGRIND_ENABLE_ERROR_REPORTING; }

#else

void inner_block_made(const void* /*block*/, std::size_t /*size*/) noexcept {}
void inner_block_freed(const void* /*block*/) noexcept {}

Unchecked::Unchecked() noexcept = default;
Unchecked::~Unchecked() = default;

#endif

#ifdef __ELF__

namespace {

// What a fiber leaves for the next one to run. It cannot destroy its own record, or learn its own bounds.
struct LastSwitch {
    void* finished_thread = nullptr;
    void** fake_stack = nullptr;
};
constinit thread_local LastSwitch last;

// Without AddressSanitizer it hears of no switches, so it must scan whole stacks.
bool leak_sanitizer_is_alone() noexcept {
    return __lsan_register_root_region != nullptr && __sanitizer_start_switch_fiber == nullptr;
}

}  // namespace

void create(FiberId& fiber, const std::byte* low, std::size_t size) noexcept {
    fiber = {low, size, __tsan_create_fiber != nullptr ? __tsan_create_fiber(0) : nullptr, nullptr};
}

// The switch may free this fiber's fake stack, so this frame must not be on it.
WEFT_OPAQUE WEFT_NO_SANITIZE("address") void announce(void** fake_stack, FiberId& from,
                                                      const FiberId& to) noexcept {
    if (__tsan_get_current_fiber != nullptr) {
        from.thread = __tsan_get_current_fiber();
        if (fake_stack == nullptr) last.finished_thread = from.thread;
    }
    if (__sanitizer_start_switch_fiber != nullptr) {
        leak_roots::resumed(to.low);
        last.fake_stack = fake_stack;
        // Frames that never return would leave their red zones to the stack's next user.
        if (fake_stack == nullptr) __asan_handle_no_return();
        __sanitizer_start_switch_fiber(fake_stack, to.low, to.size);
    }
}

WEFT_OPAQUE void arrive(void* fake_stack, FiberId& from, const void* stopped_at) noexcept {
    if (__sanitizer_finish_switch_fiber != nullptr) {
        __sanitizer_finish_switch_fiber(fake_stack, &from.low, &from.size);
        if (last.fake_stack != nullptr) {
            from.fake_stack = *last.fake_stack;
            leak_roots::suspended(from, stopped_at, from.fake_stack);
        }
    }
    if (last.finished_thread != nullptr) __tsan_destroy_fiber(std::exchange(last.finished_thread, nullptr));
}

const void* real_address(const void* address, const FiberId* suspended) noexcept {
    if (__asan_get_current_fake_stack == nullptr) return address;
    void* fake_stack = suspended != nullptr ? suspended->fake_stack : __asan_get_current_fake_stack();
    const void* frame =
        __asan_addr_is_in_fake_stack(fake_stack, const_cast<void*>(address), nullptr, nullptr);
    return frame != nullptr ? frame : address;
}

void stack_mapped(const std::byte* low, std::size_t size) noexcept {
    if (leak_sanitizer_is_alone()) __lsan_register_root_region(low, size);
#ifdef WEFT_VALGRIND
    tell_valgrind(low, size, true);
#endif
}

void stack_unmapped(const std::byte* low, std::size_t size) noexcept {
    if (leak_sanitizer_is_alone()) __lsan_unregister_root_region(low, size);
    // A fiber that was never resumed has left red zones, which would pass to whatever is mapped here next.
    if (__asan_unpoison_memory_region != nullptr && leak_roots::forget(low)) {
        __asan_unpoison_memory_region(low, size);
    }
#ifdef WEFT_VALGRIND
    tell_valgrind(low, size, false);
#endif
}

#else

void create(FiberId& /*fiber*/, const std::byte* /*low*/, std::size_t /*size*/) noexcept {}
void announce(void** /*fake_stack*/, FiberId& /*from*/, const FiberId& /*to*/) noexcept {}
void arrive(void* /*fake_stack*/, FiberId& /*from*/, const void* /*stopped_at*/) noexcept {}
const void* real_address(const void* address, const FiberId* /*suspended*/) noexcept { return address; }
void stack_mapped(const std::byte* /*low*/, std::size_t /*size*/) noexcept {}
void stack_unmapped(const std::byte* /*low*/, std::size_t /*size*/) noexcept {}

#endif

}  // namespace weft::detail::sanitizers
