// How a coroutine waits. The functions that throw a stop do so from their own frame, the outermost of
// weft's: a throw costs about as much again for each frame that it passes.

#include "fiber/shared_stacks.hpp"
#include "scheduling/lifecycle.hpp"
#include "scheduling/stopping.hpp"
#include "scheduling/waiting.hpp"

#include <atomic>
#include <memory>

namespace weft {
namespace detail {
namespace {

// How many coroutines ahead the plain path fetches records, and frames.
constexpr std::size_t record_distance = 16;
constexpr std::size_t frame_distance = 8;
static_assert(record_distance <= ReadyList::lookahead);

[[noreturn]] void refuse_nested_wait(const Task& self) {
    throw UsageError("weft: " + label(*self.result) +
                     " waited inside a wait object's park() or withdraw(), which must return at once.");
}

WEFT_ALWAYS_INLINE inline Task& waiting_task() {
    Task& self = running_task("yield_ or another wait was called");
    if (self.has(flag::parking)) refuse_nested_wait(self);
    return self;
}

// A stop has come before the wait could throw, so its error has nowhere else to go.
WEFT_COLD void report_overtaken_error(Task& self) noexcept {
    const std::exception_ptr error = std::exchange(self.wait_error, nullptr);
    try {
        std::rethrow_exception(error);
    } catch (const WaitAbandoned&) {  // An event and its waiter may be destroyed in either order.
    } catch (...) {
        self.core->report("the wait of a stopped coroutine", error);
    }
}

// What follows any resume. The verdict is Wait if the wait ran its course.
Verdict come_back(Task& self) noexcept {
    while (self.has(flag::visited)) receive_visit(self);
    observe_resume(self);
    const bool interrupted = self.has(flag::interrupted);
    self.flags &= ~(flag::unwinding | flag::interrupted);
    if (self.has(flag::registered)) leave_waits(self);
    if (!interrupted) return Verdict::Wait;

    if (self.wait_error != nullptr) report_overtaken_error(self);
    return self.has(flag::closing) ? Verdict::ReturnAtOnce : judge_wait(self);
}

WEFT_ALWAYS_INLINE inline void switch_away(Task& self) noexcept {
    const ExceptionState& exceptions = exception_state();
    if (exceptions.uncaught != 0) self.flags |= flag::unwinding;
    observe_suspend(self);
    Context& next = successor(self);
    if (&next != &self.context) switch_context(self.context, next, exceptions);
}

WEFT_NOINLINE void wait_a_frame_carefully(SourceLocation where) {
    Task& self = waiting_task();
    Verdict verdict = self.has(flag::stopping) ? judge_wait(self) : Verdict::Wait;
    if (verdict == Verdict::Wait) {
        self.waiting_at = where;
        self.timeline->next_frame.push(self);
        switch_away(self);
        if (self.flags != 0) verdict = come_back(self);
    }
    if (verdict == Verdict::Throw) throw StopSignal{};
}

WEFT_NOINLINE void resume_carefully() {
    Task& self = *this_thread.running;
    if (self.flags != 0 && come_back(self) == Verdict::Throw) throw StopSignal{};
}

void park_all(Task& self, const WaitRef* waits, std::size_t count) {
    self.flags |= flag::parking;
    try {
        for (std::size_t index = 0; index < count && self.needed != 0; ++index) {
            if (Access::ops(waits[index]) == nullptr) continue;
            Registration& wait = self.waits[self.wait_count];
            enter_wait(self, wait);
            wait.object = Access::object(waits[index]);
            Access::ops(waits[index])
                ->park(wait.object, Access::waker(self.core->id, wait.slot, wait.ticket));
            wait.ops = Access::ops(waits[index]);
        }
    } catch (...) {
        self.timeline->unqueue(self);
        self.wait_error = nullptr;
        leave_waits(self);
        throw;
    }
    self.flags &= ~flag::parking;
}

// Parks the waits that are not null, which are not ready, in `room`.
WEFT_ALWAYS_INLINE inline Verdict park_and_wait(Task& self, const WaitRef* waits, std::size_t count,
                                                std::size_t needed, Registration* room) {
    self.waits = room;
    self.needed = static_cast<std::uint32_t>(needed);
    park_all(self, waits, count);

    // A wait object may have had the coroutine stopped meanwhile.
    if (self.has(flag::stopping) && stop_cuts_in(self)) {
        self.timeline->unqueue(self);
        self.flags |= flag::interrupted;
        observe_suspend(self);
    } else {
        switch_away(self);
    }
    const Verdict verdict = come_back(self);
    if (self.wait_error != nullptr) std::rethrow_exception(std::exchange(self.wait_error, nullptr));
    return verdict;
}

// Room for `count` Ts, on the stack if they are few.
template <class T>
class Scratch {
public:
    explicit Scratch(std::size_t count) : many_(count > few_.size() ? new T[count] : nullptr) {}
    T* data() noexcept { return many_ != nullptr ? many_.get() : few_.data(); }

private:
    std::array<T, 3> few_;
    std::unique_ptr<T[]> many_;
};

// Has a frame of its own, so that a stop need not clean it up.
WEFT_NOINLINE Verdict wait_for_several(Task& self, const WaitRef* waits, std::size_t count,
                                       std::size_t needed, std::size_t& last) {
    Scratch<WaitRef> unready(count);
    for (std::size_t index = 0; index < count; ++index) {
        if (!Access::ops(waits[index])->ready(Access::object(waits[index]))) {
            unready.data()[index] = waits[index];
        } else if (--needed == 0) {
            last = index;
            return Verdict::Wait;
        }
    }

    Scratch<Registration> room(count);
    const Verdict verdict = park_and_wait(self, unready.data(), count, needed, room.data());
    if (verdict != Verdict::Wait) return verdict;
    const Registration* wait = room.data();
    for (last = 0; Access::ops(unready.data()[last]) == nullptr || wait++ != self.last_ended;) ++last;
    return verdict;
}

}  // namespace
}  // namespace detail

using detail::Task;
using detail::this_thread;
using detail::Verdict;

// The plain resume path: straight from this coroutine to the next that waited a frame. Everything unusual
// about either of them shows in its flags, so one test covers it all.
WEFT_NOINLINE void suspend_for_frame(SourceLocation where) {
    using namespace detail;
    Task* self = this_thread.running;
    if (self == nullptr) [[unlikely]]
        return wait_a_frame_carefully(where);
    Lane& lane = *this_thread.lane;
    HotTask* const* cursor = lane.cursor;
    HotTask* next = *cursor;
    const std::uint32_t unusual = self->flags | next->flags | lane.exceptions->uncaught;
    if ((unusual | reinterpret_cast<std::uintptr_t>(lane.exceptions->caught)) != 0) [[unlikely]] {
        return wait_a_frame_carefully(where);
    }

    // What the next resume reads first is written first, and the fences keep the compiler to that order.
    void* const target = next->context.stopped_at;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    lane.cursor = cursor + 1;
    this_thread.running = static_cast<Task*>(next);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    prefetch_tasks(cursor[frame_distance], cursor[record_distance]);
    lane.next_frame.push_unchecked(*self);
    self->waiting_at.file = where.file;
    self->waiting_at.line = where.line;
    if (!relay_switch(self->context, target)) [[unlikely]]
        return resume_carefully();
}

WEFT_NOINLINE bool suspend_on(WaitRef wait, SourceLocation where) {
    Task& self = detail::waiting_task();
    Verdict verdict = self.has(detail::flag::stopping) ? judge_wait(self) : Verdict::Wait;
    if (verdict != Verdict::Throw && detail::Access::ops(wait)->ready(detail::Access::object(wait)))
        return true;
    if (verdict == Verdict::Wait) {
        self.waiting_at = where;
        verdict = detail::park_and_wait(self, &wait, 1, 1, &self.own);
    }
    if (verdict == Verdict::Throw) throw StopSignal{};
    return verdict == Verdict::Wait;
}

std::size_t suspend_on(const WaitRef* waits, std::size_t count, std::size_t needed, SourceLocation where) {
    Task& self = detail::waiting_task();
    if (needed > count) {
        throw UsageError("weft: " + label(*self.result) + " would wait for ever, for " +
                         std::to_string(needed) + " of " + std::to_string(count) +
                         " waits. A race needs at least one thing to wait for.");
    }
    std::size_t last = count;
    Verdict verdict = self.has(detail::flag::stopping) ? judge_wait(self) : Verdict::Wait;
    if (verdict == Verdict::Wait && needed != 0) {
        self.waiting_at = where;
        verdict = detail::wait_for_several(self, waits, count, needed, last);
    }
    if (verdict == Verdict::Throw) throw StopSignal{};
    return last;
}

bool waits_are_cut_short() noexcept {
    return this_thread.running != nullptr && this_thread.running->has(detail::flag::forced);
}

void yield_break() {
    // Either way, catch (...) cannot undo it.
    const bool in_generator = detail::shared_stacks::mark_ending(WEFT_FRAME_ADDRESS());
    if (!in_generator) {
        Task& self = detail::running_task("yield_break() was called");
        if (self.stops_thrown == 0) self.flags |= detail::flag::broke;
        ++self.stops_thrown;
        stop(self, false);
    }
    throw detail::BreakSignal{};
}

}  // namespace weft
