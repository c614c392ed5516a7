// Waits that are registered, and the calls with which a wait of a user's own deals with a stop.

#include "scheduling/run/suspension.hpp"

#include <array>
#include <memory>

namespace weft {
namespace detail {
namespace {

[[noreturn]] WEFT_NOINLINE void refuse_endless_wait(const Task& self, std::size_t needed, std::size_t count) {
    throw UsageError("weft: " + label(*self.result) + " would wait for ever, for " + std::to_string(needed) +
                     " of " + std::to_string(count) + " waits. A race needs at least one thing to wait for.");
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
