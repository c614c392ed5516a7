#pragma once

// The little of the fiber layer that code inlined into the user's must see.

#include <weft/base/compiler.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {

namespace sanitizers {
// What the sanitizers know a fiber by. Untouched while none is active.
struct Fiber {
    const void* low;
    std::size_t size;
    void* thread;
};
}  // namespace sanitizers

// A place to resume. It describes itself at each switch, so it may be on any stack: a coroutine that
// waits inside a generator's body is resumed on the generator's.
struct Context {
    void* stopped_at = nullptr;  // first, since Transfer::record writes through a Context's address
    sanitizers::Fiber fiber;
};

// What a switch hands to the side that it lands on: where the other side stopped, and the place that
// must remember it.
struct Transfer {
    void* stopped_at;
    void* place;

    void record() const noexcept { *static_cast<void**>(place) = stopped_at; }
};

// The C++ runtime's record of one thread's exceptions, as the Itanium ABI lays it out. Boost does not
// switch it. In weft it is empty at every switch: a fiber that has any keeps it on its own stack meanwhile.
struct WEFT_MAY_ALIAS ExceptionState {
    void* caught = nullptr;
    unsigned int uncaught = 0;

    // Zero when empty. A number, so that the hot path can fold it into one test with its other checks.
    [[nodiscard]] std::uintptr_t bits() const noexcept {
        return reinterpret_cast<std::uintptr_t>(caught) | uncaught;
    }
};

// Stands in for a thread's own where every switch must be a careful one.
inline constexpr ExceptionState never_empty{nullptr, 1};

// A plain jump will do while this is empty: it is this thread's own, if that is known and no sanitizer is
// active.
extern constinit thread_local const ExceptionState* plain_jump_condition;

// Boost.Context's switch, for code that is inlined into the user's.
extern Transfer (*const plain_jump)(void* target, void* place);

}  // namespace weft::detail
