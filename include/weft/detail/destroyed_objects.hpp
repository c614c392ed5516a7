#pragma once

// A script that holds a Mutex, or a permit of a Semaphore, gives it back through a reference that the lock's
// destructor cannot reach. A listener that a Signal has woken goes back to it in the same way. So the
// destructor leaves a note under the object's address, and these calls look for one before they touch the
// object. While there are no notes, that reads one word.

#include <cstddef>
#include <cstdint>

namespace weft::detail::destroyed_objects {

enum class Kind : std::uint8_t { Mutex, Semaphore, Signal };

struct Site {
    const void* address;
    Kind kind;
};

// What is still to be given back. A coroutine is known by its scheduler and its id; `holder` is 0 for any.
struct Debt {
    std::uint32_t scheduler;
    std::uint64_t holder;
    std::ptrdiff_t permits;
};

void note_made(Site site) noexcept;
void note_destroyed(Site site, const Debt& debt) noexcept;

enum class State : std::uint8_t {
    Live,      // There is no note.
    Gone,      // The memory must not be touched.
    Replaced,  // Another has been made there since.
};
[[nodiscard]] State state_of(Site site) noexcept;
// Subtracts the payment from its holder's debt or, if the object is Gone, from anyone's. False if there is
// none.
bool repay(Site site, const Debt& payment) noexcept;

// For a scheduler that has no coroutines left.
void forget(std::uint32_t scheduler) noexcept;

}  // namespace weft::detail::destroyed_objects
