// How a coroutine waits. The functions that throw a stop do so from their own frame, the outermost of
// weft's: a throw costs about as much again for each frame that it passes.

#include "scheduling/run/finish.hpp"
#include "scheduling/run/stopping.hpp"
#include "scheduling/wait/waiting.hpp"

#include <atomic>
#include <memory>

namespace weft {
namespace detail {
namespace {

// How many coroutines ahead the plain path fetches records, and frames.
constexpr std::size_t record_distance = 16;
constexpr std::size_t frame_distance = 8;
static_assert(record_distance <= ReadyList::lookahead);

[[noreturn]] WEFT_NOINLINE void refuse_nested_wait(const Task& self) {
    throw UsageError("weft: " + label(*self.result) +
                     " waited inside an observer, or a wait object's park() or withdraw(), which must return "
                     "at once.");
}

[[noreturn]] WEFT_NOINLINE void refuse_endless_wait(const Task& self, std::size_t needed, std::size_t count) {
    throw UsageError("weft: " + label(*self.result) + " would wait for ever, for " + std::to_string(needed) +
                     " of " + std::to_string(count) + " waits. A race needs at least one thing to wait for.");
}

WEFT_ALWAYS_INLINE inline Task& waiting_task(const ThreadState& thread) {
    Task& self = running_task("yield_ or another wait was called", thread);
    if (self.is(RunState::CannotWait)) refuse_nested_wait(self);
    return self;
}

// How a wait of the running coroutine, which is stopping, ends.
WEFT_NOINLINE WaitEnd judge_stopping(Task& self) noexcept {
    const WaitEnd end = self.stop.judge(self.set->thread->exceptions->uncaught != 0);
    if (end == WaitEnd::Ended || self.stop.is_closing() || self.fiber.count_refusal()) return end;
    give_up(
        self,
        "kept waiting while it was being stopped, or its owner or scheduler destroyed, and is given up. A "
        "loop that waits in a destructor should end when waits_are_cut_short().");
}

WEFT_ALWAYS_INLINE inline WaitEnd judge(Task& self) noexcept {
    return self.is(RunState::Stopping) ? judge_stopping(self) : WaitEnd::Ended;
}

// The script is about to learn of its stop.
void count_stop(Task& self) noexcept {
    self.stop.note_thrown();
    if (self.fiber.count_stop()) return;
    give_up(self,
            "swallowed its stop 100 times, and is given up: the objects on its stack are never destroyed. "
            "A catch (...) must rethrow weft::StopSignal, and a script must end once try_yield gives false.");
}

// A function of its own, since the switch must not be inlined into one that may be.
[[noreturn]] WEFT_NOINLINE void end_without_throwing(Task& self) noexcept {
    finish(self, stopped_status(self));
}

WEFT_ALWAYS_INLINE inline void throw_if_stopped(Task& self, WaitEnd end) {
    if (end != WaitEnd::Stopped) [[likely]]
        return;
    count_stop(self);
    if (self.set->thread->exceptions->bits() == 0 && self.set->frame_cache.nothing_to_unwind(self.fiber)) {
        end_without_throwing(self);
    }
    throw StopSignal{};
}

// A stop has come before the wait could throw, so its error has nowhere else to go.
WEFT_COLD void report_overtaken_error(Task& self) noexcept {
    const std::exception_ptr error = std::exchange(self.wait_error, nullptr);
    try {
        std::rethrow_exception(error);
    } catch (const WaitAbandoned&) {  // An event and its waiter may be destroyed in either order.
    } catch (...) {
        self.set->report({"the wait of a stopped coroutine", nullptr, self.group}, error);
    }
}

// Returns whether a condition has had the coroutine stopped, in a way that ends its wait.
WEFT_NOINLINE bool is_stopped_by_condition(Task& self) noexcept {
    {
        CallbackScope scope(*self.set);
        scope.asking_for = &self;
        conditions_allow(self, &self);
    }
    return self.is(RunState::Stopping) &&
           self.stop.judge(self.set->thread->exceptions->uncaught != 0) != WaitEnd::Ended;
}

WEFT_NOINLINE WaitEnd come_back_carefully(Task& self) noexcept {
    while (self.is(RunState::Visited)) receive_visit(self);
    observe(self, Moment::Resume);
    bool interrupted = self.state.take_interruption();
    const bool has_result = self.state.take_result();
    if (self.is(RunState::Registered)) leave_waits(self);
    if (self.is(RunState::Guarded) && !has_result && !self.is(RunState::Stopping)) {
        interrupted = is_stopped_by_condition(self);
    }
    if (!interrupted) return WaitEnd::Ended;
    if (self.wait_error != nullptr) report_overtaken_error(self);
    return judge_stopping(self);
}

// Suspends the running coroutine, which has been queued or parked.
WEFT_ALWAYS_INLINE inline void switch_away(Task& self) noexcept {
    const ExceptionState& exceptions = *self.set->thread->exceptions;
    observe(self, Moment::Suspend);
    // The code that has run since the wait began may have had the coroutine stopped.
    if (self.is(RunState::Stopping) && self.stop.judge(exceptions.uncaught != 0) != WaitEnd::Ended) {
        self.agenda->unqueue(self);
        if (!self.is(RunState::HasResult)) self.state.interrupt();
        return;
    }
    Context& next = successor(self);
    if (&next == &self.fiber.context) return;
    if (exceptions.bits() == 0 && !sanitizers::active()) return bare_switch(self.fiber.context, next);
    self.stop.note_suspension(exceptions.uncaught != 0);
    careful_switch(self.fiber.context, next);
    self.stop.note_suspension(false);
}

// What the two kinds of wait for a frame do about a stop.
struct Throwing {
    WEFT_ALWAYS_INLINE static void conclude(Task& self, WaitEnd end) { throw_if_stopped(self, end); }
    static void ended() noexcept {}
};
struct Returning {
    static bool conclude(Task& self, WaitEnd end) noexcept {
        if (end == WaitEnd::Stopped) count_stop(self);
        return end == WaitEnd::Ended;
    }
    static bool ended() noexcept { return true; }
};

template <class OnStop>
WEFT_OPAQUE auto wait_a_frame_carefully(SourceLocation where) {
    Task& self = waiting_task(raw_thread_state);
    WaitEnd end = judge(self);
    if (end == WaitEnd::Ended) {
        self.waiting_at = where;
        self.agenda->next_frame.push(self);
        switch_away(self);
        if (self.state.bits() != 0) end = come_back_carefully(self);
    }
    return OnStop::conclude(self, end);
}

template <class OnStop>
WEFT_OPAQUE auto resume_carefully() {
    Task& self = *raw_thread_state.running;
    return OnStop::conclude(self, self.state.bits() != 0 ? come_back_carefully(self) : WaitEnd::Ended);
}

// The plain resume path: straight from this coroutine to the next that waited a frame. Everything unusual
// about either of them shows in its state, so one test covers it all.
template <class OnStop>
WEFT_ALWAYS_INLINE inline auto wait_a_frame(SourceLocation where) {
    ThreadState& thread = raw_thread_state;
    Task* self = thread.running;
    if (self == nullptr) [[unlikely]]
        return wait_a_frame_carefully<OnStop>(where);
    Lane& lane = *thread.lane;
    HotTask* const* cursor = lane.cursor;
    HotTask* next = *cursor;
    const std::uint32_t unusual = self->state.bits() | next->state.bits() | lane.exceptions->uncaught;
    if ((unusual | reinterpret_cast<std::uintptr_t>(lane.exceptions->caught)) != 0) [[unlikely]] {
        return wait_a_frame_carefully<OnStop>(where);
    }

    // What the next resume reads first is written first, and the fences keep the compiler to that order.
    void* const target = next->fiber.context.stopped_at;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    lane.cursor = cursor + 1;
    thread.running = static_cast<Task*>(next);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    prefetch_tasks(cursor[frame_distance], cursor[record_distance]);
    lane.next_frame.push_unchecked(*self);
    self->waiting_at.file = where.file;
    self->waiting_at.line = where.line;
    if (!relay_switch(self->fiber.context, target)) [[unlikely]]
        return resume_carefully<OnStop>();
    return OnStop::ended();
}

WEFT_NOINLINE void abandon_parking(Task& self) noexcept {
    self.state.allow_waits();
    self.agenda->unqueue(self);
    self.state.take_result();
    self.wait_error = nullptr;
    leave_waits(self);
}

[[noreturn]] WEFT_NOINLINE void throw_wait_error(Task& self) {
    std::rethrow_exception(std::exchange(self.wait_error, nullptr));
}

// Parks the waits that are not null, which are not ready, in `room`, and suspends the coroutine.
WEFT_ALWAYS_INLINE inline WaitEnd park_and_wait(Task& self, const WaitRef* waits, std::size_t count,
                                                std::size_t needed, Registration* room) {
    begin_waits(self, room, needed);
    self.state.forbid_waits();
    try {
        for (const WaitRef* at = waits; at != waits + count && self.needed != 0; ++at) {
            const WaitOps* ops = Access::ops(*at);
            if (ops == nullptr) continue;
            Registration& wait = enter_wait(self);
            wait.object = Access::object(*at);
            ops->park(wait.object, Access::waker(self.set->id, wait.slot, wait.ticket));
            wait.ops = ops;
        }
    } catch (...) {
        abandon_parking(self);
        throw;
    }
    self.state.allow_waits();
    switch_away(self);

    WaitEnd end = WaitEnd::Ended;
    if ((self.state.bits() & ~RunState::Polled) == RunState::Registered) [[likely]] {
        leave_waits(self);
    } else {
        end = come_back_carefully(self);
    }
    if (self.wait_error != nullptr) throw_wait_error(self);
    return end;
}

WEFT_ALWAYS_INLINE inline WaitEnd wait_for_one(Task& self, WaitRef wait, SourceLocation where) {
    const WaitEnd end = judge(self);
    if (end != WaitEnd::Stopped && Access::ops(wait)->ready(Access::object(wait))) return WaitEnd::Ended;
    if (end != WaitEnd::Ended) return end;
    self.waiting_at = where;
    return park_and_wait(self, &wait, 1, 1, &self.own);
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

}  // namespace
}  // namespace detail

using detail::Access;
using detail::raw_thread_state;
using detail::Task;

WEFT_OPAQUE void suspend_for_frame(SourceLocation where) { detail::wait_a_frame<detail::Throwing>(where); }

WEFT_OPAQUE bool try_suspend_for_frame(SourceLocation where) {
    return detail::wait_a_frame<detail::Returning>(where);
}

WEFT_OPAQUE bool suspend_on(WaitRef wait, SourceLocation where) {
    Task& self = detail::waiting_task(raw_thread_state);
    const WaitEnd end = detail::wait_for_one(self, wait, where);
    detail::throw_if_stopped(self, end);
    return end == WaitEnd::Ended;
}

WEFT_OPAQUE WaitEnd suspend_unless_stopped(WaitRef wait, SourceLocation where) {
    return detail::wait_for_one(detail::waiting_task(raw_thread_state), wait, where);
}

WEFT_OPAQUE WaitOutcome suspend_unless_stopped(const WaitRef* waits, std::size_t count, std::size_t needed,
                                               SourceLocation where) {
    Task& self = detail::waiting_task(raw_thread_state);
    if (needed > count) detail::refuse_endless_wait(self, needed, count);
    WaitEnd end = detail::judge(self);
    if (end != WaitEnd::Ended || needed == 0) return {end, count};

    self.waiting_at = where;
    detail::Scratch<WaitRef> unready(count);
    for (std::size_t index = 0; index < count; ++index) {
        if (!Access::ops(waits[index])->ready(Access::object(waits[index]))) {
            unready.data()[index] = waits[index];
        } else if (--needed == 0) {
            return {end, index};
        }
    }
    detail::Scratch<detail::Registration> room(count);
    end = detail::park_and_wait(self, unready.data(), count, needed, room.data());
    if (end != WaitEnd::Ended) return {end, count};
    std::size_t last = 0;
    const detail::Registration* wait = room.data();
    while (Access::ops(unready.data()[last]) == nullptr || wait++ != self.last_ended) ++last;
    return {end, last};
}

WEFT_NOINLINE std::size_t suspend_on(const WaitRef* waits, std::size_t count, std::size_t needed,
                                     SourceLocation where) {
    const WaitOutcome outcome = suspend_unless_stopped(waits, count, needed, where);
    if (outcome.end == WaitEnd::Stopped)
        detail::throw_if_stopped(*detail::this_thread().running, outcome.end);
    return outcome.index;
}

WEFT_OPAQUE void check_stop() {
    Task& self = detail::waiting_task(raw_thread_state);
    detail::throw_if_stopped(self, detail::judge(self));
}

WEFT_OPAQUE void throw_stop() {
    Task& self = detail::waiting_task(raw_thread_state);
    if (self.is(detail::RunState::Stopping)) detail::throw_if_stopped(self, WaitEnd::Stopped);
    detail::throw_usage_error("weft: throw_stop() was called in a coroutine that has not been stopped.");
}

void accept_stop() {
    Task& self = detail::running_task("accept_stop() was called");
    if (self.is(detail::RunState::Stopping)) detail::count_stop(self);
}

WEFT_OPAQUE bool waits_are_cut_short() noexcept {
    const Task* self = raw_thread_state.running;
    return self != nullptr && self->is(detail::RunState::Stopping) && self->stop.is_forced();
}

void detail::wait_for_deferred_start() {
    struct Turn {
        static bool ready() noexcept { return false; }
        static void park(Waker waker) noexcept { waker.wake_here(); }
        static void withdraw() noexcept {}
    } turn;
    suspend_on(turn, this_thread().running->result->started_at);
}

}  // namespace weft
