#pragma once

// Who runs next, and resuming a coroutine from outside a pass.

#include "scheduling/frame/timeline.hpp"

namespace weft::detail {

// Runs a coroutine that is in no list until it next waits, and comes back. See paired_jump for where it may
// be inlined.
WEFT_ALWAYS_INLINE inline void switch_into(Task& task, Context& here, ThreadState& thread) noexcept {
    const Detour detour(thread, *task.set, &task);
    task.resumer = &here;
    task.state.nest();
    switch_context(here, task.fiber.context, *thread.exceptions);
}
void resume_nested(Task& task) noexcept;

// Where control goes when `self` stops running.
inline Context& successor(Task& self) noexcept {
    if (self.is(RunState::Nested)) {
        self.state.unnest();
        return *self.resumer;
    }
    Timeline& timeline = timeline_of(self);
    Task* next = timeline.next();
    self.set->thread->running = next;
    return next != nullptr ? next->fiber.context : timeline.engine;
}

// Runs `function` on the stack of a coroutine that is not running, as if its wait had called it.
void visit(Task& task, void (*function)(void*) noexcept, void* argument) noexcept;
// The coroutine's half of that.
void receive_visit(Task& self) noexcept;

}  // namespace weft::detail
