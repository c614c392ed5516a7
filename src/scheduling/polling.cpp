#include "scheduling/polling.hpp"

#include "scheduling/stopping.hpp"
#include "scheduling/thread_state.hpp"
#include "scheduling/waiting.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t prefetch_distance = 12;

// For a poll that was disturbed.
WEFT_NOINLINE bool still_wanted(Registration& wait) noexcept {
    if (!wait.task->has(flag::paused) && is_open(wait)) return true;
    disarm(wait);
    return false;
}

// The predicate may have ended the suspension itself, even with another error.
WEFT_NOINLINE void keep_error(Task& task) noexcept {
    if (task.wait_error != nullptr) task.core->report("a wait", task.wait_error);
    task.wait_error = std::current_exception();
}

enum class Answer : std::uint8_t { No, Yes, Threw };

WEFT_NOINLINE void act_on(Registration& wait, Answer answer) noexcept {
    Task& task = *wait.task;
    prefetch_lines(&task, Task::hot_lines);
    prefetch_wait_frames(task);
    if (answer != Answer::No) {
        disarm(wait);
        ++task.timeline->work;
    }
    if (task.has(flag::stopping) && stop_can_reach(task)) return deliver_stop(task);
    if (answer == Answer::No || !is_open(wait)) return;
    if (answer == Answer::Threw) task.needed = 1;
    if (task.has(flag::paused)) return end_wait(wait);
    if (count_as_ended(wait)) task.timeline->run_alone(task);
}

}  // namespace

void* set_poll(Registration& wait, PollTest::Call call) {
    Task& task = *wait.task;
    WaitTable& table = task.core->waits;
    table.make_room_for_polls();
    set_trigger(wait, Trigger::Poll, 0);
    task.flags |= flag::polled;
    WaitTable::Poll& poll = table.poll(wait.slot);
    poll.test.call = call;
    poll.task = &task;
    poll.disturbed = is_being_polled(task);
    return poll.test.state;
}

void disturb_poll(const Registration& wait) noexcept {
    if (wait.trigger == Trigger::Poll) wait.task->core->waits.poll(wait.slot).disturbed = true;
}

void run_polls(Core& core, Timeline& timeline) noexcept {
    HostScope scope(core);
    WaitTable& table = core.waits;
    AlarmQueue& queue = timeline.polls();
    timeline.polling = &scope;
    queue.for_each_due([&](const AlarmQueue::Alarm& alarm) {
        const std::uint32_t ahead = queue.slot_ahead(prefetch_distance);
        WEFT_PREFETCH(&table[ahead]);
        WEFT_PREFETCH(&table.poll(ahead));

        WaitTable::Poll* poll = &table.poll(alarm.slot);
        if (poll->disturbed) [[unlikely]] {
            if (!still_wanted(*table[alarm.slot].registration)) return;
            poll->disturbed = false;
        }

        // A copy is asked, since the predicate may make the table grow, or replace itself.
        PollTest test = poll->test;
        Answer answer = Answer::Threw;
        scope.polled = poll->task;
        timeline.polled_up_to = alarm.ticket;
        try {
            answer = test.call(test.state) ? Answer::Yes : Answer::No;
        } catch (...) {
            keep_error(*scope.polled);
        }
        scope.polled = nullptr;

        poll = &table.poll(alarm.slot);
        if (queue.is_live(alarm)) poll->test = test;
        if (answer != Answer::No || poll->disturbed) [[unlikely]]
            act_on(*table[alarm.slot].registration, answer);
    });
    timeline.polling = nullptr;
}

}  // namespace weft::detail
