// The second half of every wait. A stop is thrown from its frame, the outermost of weft's: a throw costs
// about as much again for each frame that it passes.

#include "core/suspend.hpp"

namespace weft {
namespace detail {
namespace {

// It is on the visitor's stack, and the coroutine finds it as its resumer.
struct Visit : Context {
    FunctionRef<void()> function;
};

void receive_visit(Task& self) noexcept {
    auto& request = static_cast<Visit&>(*self.resumer);
    request.function();
    self.state.end_visit();
    self.state.unnest();
    careful_switch(self.fiber.context, request);
}

// Call this when the script is about to learn of its stop.
void count_stop(Task& self) noexcept {
    if (self.fiber.count_stop()) return;
    give_up(self,
            "swallowed its stop 100 times, and is given up: the objects on its stack are never destroyed. A "
            "catch (...) must rethrow weft::StopSignal, and a script must end once try_yield gives false.");
}

[[noreturn]] WEFT_ALWAYS_INLINE void unwind(Task& self) {
    count_stop(self);
    const std::uintptr_t cleanups = self.core->thread->exceptions->bits() == 0
                                        ? self.core->frame_cache.find_cleanups(self.fiber)
                                        : FrameCache::must_throw;
    if (cleanups == FrameCache::must_throw) throw StopSignal{};
    if (cleanups == FrameCache::no_cleanups) end_without_throwing();
    self.cleanup_run.begin(self.core->frame_cache, cleanups, end_without_throwing);
    fatal("the C++ runtime could not unwind a stopped coroutine. Build weft with -Dquick_stop=false.");
}

// Observers and conditions may stop the coroutine, so it has left its waits before they are called, and their
// stop lands before any of the script runs.
WEFT_NOINLINE WaitEnd come_back_carefully(Task& self) noexcept {
    while (self.is(RunState::Visited)) receive_visit(self);
    const bool interrupted = self.state.take_interruption();
    const bool has_result = self.state.take_result();
    if (self.is(RunState::Registered)) leave_waits(self);
    observe(self, Happening::Resume);
    if (self.is(RunState::Guarded) && !has_result && !self.is(RunState::Stopping)) ask_own_conditions(self);
    if (!interrupted && (has_result || !stop_lands(self))) return WaitEnd::Ended;
    // The stop has come before the wait could throw, so its error has nowhere else to go.
    if (self.wait_error != nullptr)
        report_unless_abandoned(self, {"the wait of a stopped coroutine", nullptr, self.owner},
                                std::exchange(self.wait_error, nullptr));
    return judge_stopping(self);
}

// Asking a run_while() reads the coroutine's owner and then the condition, which are two cache misses.
WEFT_ALWAYS_INLINE void prefetch_conditions(HotTask* const* cursor) noexcept {
    if (*cursor == &ReadyList::gap) return;
    if (cursor[5]->is(RunState::Guarded)) WEFT_PREFETCH(&cursor[5]->owner->condition);
    if (cursor[2]->is(RunState::Guarded)) prefetch_lines(cursor[2]->owner->condition, 4);
}

// It throws the error of the wait.
WEFT_NOINLINE WaitEnd come_back(Task& self) {
    if (self.state.take_passed()) return self.passed_end;
    if (self.state.bits() == RunState::Guarded) {
        prefetch_conditions(self.timeline->cursor);
        ask_own_conditions(self);
        return judge(self);
    }
    WaitEnd end = WaitEnd::Ended;
    if ((self.state.bits() & ~(RunState::Polled | RunState::HasResult)) == RunState::Registered) [[likely]] {
        self.state.take_result();
        leave_waits(self);
    } else {
        end = come_back_carefully(self);
    }
    if (self.wait_error != nullptr) std::rethrow_exception(std::exchange(self.wait_error, nullptr));
    return end;
}

// After a suspension with one wait. Returns false, and does nothing, unless that was a plain one, or has
// ended with nothing to take back.
WEFT_ALWAYS_INLINE bool come_back_simply(Task& self) noexcept {
    if (self.state.bits() != RunState::Registered) return self.state.bits() == 0;
    Registration& wait = self.own[0];
    if (wait.trigger != Trigger::None || (!wait.ended_by_waker && wait.object) ||
        self.wait_error != nullptr || skip_of(self) != nullptr)
        return false;
    wait.ticket = 0;
    self.wait_count = 0;
    self.state.unregister_waits();
    return true;
}

WEFT_OPAQUE WaitEnd come_back_or_unwind(Task& self) {
    const WaitEnd end = come_back(self);
    if (end == WaitEnd::Stopped) unwind(self);
    return end;
}

}  // namespace

WEFT_NOINLINE WaitEnd judge_stopping(Task& self) noexcept {
    const WaitEnd end = self.stop.judge(self.core->thread->exceptions->uncaught != 0);
    if (end == WaitEnd::Ended || self.stop.is_closing() || self.fiber.count_refusal()) return end;
    give_up(self,
            "kept waiting while it was being stopped, or its owner or scheduler destroyed, and is given up. "
            "A loop that waits in a Shield or a destructor should end when waits_are_cut_short().");
}

WEFT_NOINLINE void resume_nested(Task& task) noexcept {
    Context here;
    switch_into(task, here, this_thread());
}

WEFT_NOINLINE void visit(Task& task, FunctionRef<void()> function) noexcept {
    Visit request;
    request.function = function;
    task.state.begin_visit();
    switch_into(task, request, this_thread());
}

WEFT_OPAQUE WaitEnd finish_wait() {
    Task& self = *raw_thread_state.running;
    return come_back_simply(self) ? WaitEnd::Ended : come_back_or_unwind(self);
}

WEFT_OPAQUE WaitEnd finish_wait_unless_stopped() {
    Task& self = *raw_thread_state.running;
    return come_back_simply(self) ? WaitEnd::Ended : come_back(self);
}

WEFT_OPAQUE WaitOutcome finish_waits(std::size_t count) {
    Task& self = *raw_thread_state.running;
    if (self.state.bits() == RunState::Registered && self.wait_error == nullptr) [[likely]] {
        leave_waits(self);
        return {WaitEnd::Ended, self.winner};
    }
    const WaitEnd end = come_back(self);
    return {end, end != WaitEnd::Ended ? count : self.winner};
}

void accept_stop() {
    Task& self = running_task("accept_stop() was called");
    if (self.is(RunState::Stopping)) count_stop(self);
}

}  // namespace detail

WEFT_OPAQUE void check_stop() {
    detail::Task& self = waiting_task(detail::raw_thread_state);
    const WaitEnd end = judge(self);
    if ((end == WaitEnd::Ended ? pass_without_waiting(self, {}) : end) == WaitEnd::Stopped)
        detail::unwind(self);
}

WEFT_OPAQUE void throw_stop() {
    detail::Task& self = waiting_task(detail::raw_thread_state);
    if (self.is(detail::RunState::Stopping)) detail::unwind(self);
    detail::throw_usage_error("weft: throw_stop() was called in a coroutine that has not been stopped.");
}

}  // namespace weft
