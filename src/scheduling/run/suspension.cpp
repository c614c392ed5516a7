#include "scheduling/run/suspension.hpp"

namespace weft::detail {
namespace {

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

}  // namespace

WEFT_NOINLINE void refuse_nested_wait(const Task& self) {
    throw UsageError("weft: " + label(*self.result) +
                     " waited inside an observer, or a wait object's park() or withdraw(), which must return "
                     "at once.");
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

// The script is about to learn of its stop.
void count_stop(Task& self) noexcept {
    self.stop.note_thrown();
    if (self.fiber.count_stop()) return;
    give_up(self,
            "swallowed its stop 100 times, and is given up: the objects on its stack are never destroyed. "
            "A catch (...) must rethrow weft::StopSignal, and a script must end once try_yield gives false.");
}

// A function of its own, since the switch must not be inlined into one that may be.
WEFT_OPAQUE void end_without_throwing() noexcept {
    Task& self = *raw_thread_state.running;
    finish(self, stopped_status(self));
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

}  // namespace weft::detail
