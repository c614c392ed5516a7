// Asking predicates. They run on the engine's stack, and a coroutine whose predicate holds runs before the
// next is asked.

#include "scheduling/frame/timeline.hpp"
#include "scheduling/wait/waiting.hpp"

namespace weft::detail {
namespace {

using State = PollList::State;

// The predicate may have ended the suspension itself, even with another error.
WEFT_NOINLINE void keep_error(Task& task) noexcept {
    if (task.wait_error != nullptr) task.set->report({"a wait"}, task.wait_error);
    task.wait_error = std::current_exception();
}

}  // namespace

// For a poll that is not Plain.
WEFT_NOINLINE bool Timeline::may_ask(PollList::Poll& poll, CallbackScope& scope) noexcept {
    if (poll.state == State::New && polls.is_due(poll)) {
        poll.state = poll.new_and_disturbed ? State::Disturbed : State::Plain;
    }
    if (poll.state != State::Disturbed) return poll.state == State::Plain;

    Task& task = *poll.task;
    const auto is_wanted = [&] {
        return !task.is(RunState::Paused) && is_open(*table[poll.slot].registration);
    };
    if (task.is(RunState::Guarded) && !task.is(RunState::Stopping) && is_wanted()) {
        scope.asking_for = &task;
        conditions_allow(task, &task);
        scope.asking_for = nullptr;
        if (task.is(RunState::Stopping) && interrupt_for_stop(task)) run_from(Source::None, &task);
        if (poll.state == State::Gone) return false;
    }
    if (!is_wanted()) {
        polls.put_to_sleep(poll);
        return false;
    }
    if (!task.is(RunState::Guarded)) poll.state = State::Plain;
    return true;
}

// For a predicate that holds or has thrown, or has done something to its own coroutine.
WEFT_NOINLINE void Timeline::act_on_answer(PollList::Poll& poll, bool over, bool threw) noexcept {
    Task& task = *poll.task;
    prefetch_lines(&task, Task::hot_lines);
    prefetch_wait_frames(task);
    Registration& wait = *table[poll.slot].registration;
    if (over) {
        if (poll.state != State::Gone) polls.put_to_sleep(poll);
        ++work;
    }
    if (task.is(RunState::Stopping) && interrupt_for_stop(task)) return run_from(Source::None, &task);
    if (!over || !is_open(wait)) return;
    if (threw) task.needed = 1;
    if (task.is(RunState::Paused)) return end_wait(wait);
    if (count_as_ended(wait)) run_from(Source::None, &task);
}

void Timeline::run_polls() noexcept {
    CallbackScope scope(set_, nullptr, *set_.thread);
    polling = &scope;
    for (PollList::Poll& poll : polls.begin_asking()) {
        if (poll.state != State::Plain) [[unlikely]] {
            scope.asking_for = nullptr;
            if (poll.state == State::Gone || !may_ask(poll, scope)) continue;
        }
        scope.asking_for = poll.task;
        polls.asked_up_to = poll.ticket;
        bool over = true;
        bool threw = false;
        try {
            over = poll.test.call(poll.test.state);
        } catch (...) {
            keep_error(*poll.task);
            threw = true;
        }
        if (over || poll.state != State::Plain) [[unlikely]] {
            scope.asking_for = nullptr;
            act_on_answer(poll, over, threw);
        }
    }
    scope.asking_for = nullptr;
    polls.end_asking();
    polling = nullptr;
}

}  // namespace weft::detail
