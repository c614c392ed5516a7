#pragma once

#include "scheduling/task/ready_list.hpp"

#include <cstdint>

namespace weft::detail {

class CallbackScope;

// The part of an Agenda that the plain resume path uses.
struct Lane {
    // Points at a gap, unless the frame's plain waiters are being run.
    HotTask* const* cursor = &ReadyList::only_gap;
    const ExceptionState* exceptions = &never_empty;
    ReadyList next_frame;
};

// What one thread is running.
struct ThreadState {
    Task* running = nullptr;
    // That of the innermost pass, whenever a coroutine that is not Nested runs. Finding it through `running`
    // would make each resume wait for the last.
    Lane* lane = nullptr;
    CallbackScope* callback = nullptr;    // decides what is current while no coroutine runs
    GeneratorState* generator = nullptr;  // the innermost whose body is running, outside any coroutine
    const ExceptionState* exceptions = nullptr;
    // A generator may switch by a plain jump while this is empty.
    const ExceptionState* plain_jump_condition = &never_empty;
    std::uint32_t id = 0;  // never reused
};

// The calling thread's. This is a real call for two reasons. A compiler may keep a thread-local's address
// across a wait, after which a coroutine may be on another thread. And with TLS descriptors, glibc
// before 2.40 clobbers vector registers that the compiler takes to be safe.
ThreadState& this_thread() noexcept;

// Without the call, and not filled in before the thread has first made it. Use this only at the very start of
// a WEFT_OPAQUE function that takes no floating-point argument.
extern constinit thread_local ThreadState raw_thread_state;

// The calling coroutine, if there is one.
inline Author current_author() noexcept {
    const Task* task = this_thread().running;
    return task != nullptr ? Author{task->id, task->starter_id} : Author{};
}

}  // namespace weft::detail
