#pragma once

#include "scheduling/run/switching.hpp"

namespace weft::detail {

// Takes the running coroutine out of everything, tells those who wait for it, and says who runs next.
Context& retire(Task& self, Status status) noexcept;

// The status of a coroutine whose stack has been unwound by a stop or by yield_break().
inline Status stopped_status(const Task& self) noexcept {
    return self.stop.has_broken() ? Status::Finished : Status::Stopped;
}

// The running coroutine's last act. See paired_jump for where it may be inlined.
[[noreturn]] WEFT_ALWAYS_INLINE inline void finish(Task& self, Status status) noexcept {
    Context& next = retire(self, status);
    StackPool::release(self.fiber.stack);
    leave_for_good(self.fiber.context, next);
}

}  // namespace weft::detail
