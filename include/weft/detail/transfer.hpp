#pragma once

// The little of the fiber layer that code inlined into the user's must see.

#include <cstddef>

namespace weft::detail {

namespace sanitizers {
// What the sanitizers know a fiber by. Untouched while none is active.
struct FiberId {
    const void* low;
    std::size_t size;
    void* thread;
    void* fake_stack;  // while it is suspended
};
}  // namespace sanitizers

// A place to resume. It describes itself at each switch, so it may be on any stack: a coroutine that
// waits inside a generator's body is resumed on the generator's.
struct Context {
    void* stopped_at = nullptr;  // first, since Transfer::record writes through a Context's address
    sanitizers::FiberId fiber;
};

// What a switch hands to the side that it lands on: where the other side stopped, and the place that
// must remember it.
struct Transfer {
    void* stopped_at;
    void* place;

    void record() const noexcept { *static_cast<void**>(place) = stopped_at; }
};

}  // namespace weft::detail
