#include "scheduling/waiting.hpp"

#include "scheduling/polling.hpp"

#include <cmath>

namespace weft::detail {
namespace {

using Alarm = WaitTable::Alarm;

double timeline_now(const Timeline& timeline, std::size_t clock) noexcept {
    return clock == frame_clock ? static_cast<double>(timeline.clocks.frame())
                                : timeline.clocks.now(static_cast<ClockId>(clock));
}

double rate(const Task& task, std::size_t clock) noexcept {
    if (task.has(flag::paused)) return 0;
    const auto id = static_cast<ClockId>(clock);
    return id == ClockId::Game || id == ClockId::Fixed ? task.scale : 1;
}

Alarm alarm_of(const Registration& wait) noexcept { return wait.task->core->waits[wait.slot].alarm; }

AlarmQueue& queue_of(const Registration& wait) {
    Timeline& timeline = *wait.task->timeline;
    if (wait.trigger == Trigger::Time) return timeline.timers(wait.index);
    return wait.trigger == Trigger::Phase ? timeline.waiters_of(wait.index) : timeline.polls();
}

constexpr std::uint64_t never = ~std::uint64_t{0};

WEFT_ALWAYS_INLINE inline std::uint64_t key_of(const Registration& wait) noexcept {
    if (wait.trigger != Trigger::Time) return 0;
    const Task& task = *wait.task;
    const double speed = rate(task, wait.index);
    const double left = wait.deadline;
    if (speed == 0) return left <= 0 ? 0 : never;

    const double due = std::max(speed == 1 ? left : left / speed, 0.0);
    if (wait.index != frame_clock) return due <= 2 * Clocks::last_time ? Timeline::key_of(due) : never;
    return due <= static_cast<double>(Clocks::last_frame) ? static_cast<std::uint64_t>(due) : never;
}

[[noreturn]] WEFT_NOINLINE void refuse_nan(const Task& task) {
    throw std::invalid_argument("weft: " + label(*task.result) + " asked to wait for NaN seconds.");
}

// Files the alarm that the trigger calls for, unless the coroutine is paused or the deadline is never.
void arm(Registration& wait) {
    if (wait.trigger == Trigger::None || wait.trigger == Trigger::Join || wait.task->has(flag::paused))
        return;
    wait.key = key_of(wait);
    if (wait.key != never) queue_of(wait).add(wait, wait.key);
}

void clear_trigger(Registration& wait) noexcept {
    disarm(wait);
    if (std::exchange(wait.trigger, Trigger::None) != Trigger::Join) return;
    wait.unlink();
    --wait.awaited->waiters;
    release(*wait.awaited);
}

// Here a failure to allocate has no caller to go to, so it goes to the waiter. A plain frame wait, which
// throws only for a stop, just ends.
void arm_again(Registration& wait, bool due) noexcept {
    if (!is_open(wait) || is_armed(wait)) return;
    try {
        due ? queue_of(wait).add_due(wait, wait.key) : arm(wait);
    } catch (...) {
        end_suspension(wait, wait.ops != nullptr ? std::current_exception() : nullptr);
    }
}

// What deadlines are measured on. It leaves the offset out, which may be so large beside a slow clock's steps
// that adding it would round them.
double scaled_now(const Task& task, std::size_t clock) noexcept {
    return timeline_now(*task.timeline, clock) * rate(task, clock);
}

void set_timer(Registration& wait, std::size_t clock, double deadline) {
    if (std::isnan(deadline)) refuse_nan(*wait.task);
    if (wait.trigger != Trigger::None) clear_trigger(wait);
    wait.deadline = deadline;
    set_trigger(wait, Trigger::Time, clock);
}

// For a clock whose scaled reading falls by `amount`.
void rebase(Task& task, std::size_t clock, double amount) noexcept {
    task.offset[clock] += amount;
    for (Registration& wait : waits_of(task)) {
        if (wait.trigger == Trigger::Time && wait.index == clock) wait.deadline -= amount;
    }
}

}  // namespace

double own_now(const Task& task, std::size_t clock) noexcept {
    return task.offset[clock] + scaled_now(task, clock);
}

void continue_clocks(Task& task, const Task& from) noexcept {
    task.offset = from.offset;
    if (task.scale == from.scale && !from.has(flag::paused)) return;
    for (std::size_t clock = 0; clock <= frame_clock; ++clock) {
        const double change = rate(from, clock) - rate(task, clock);
        if (change != 0) task.offset[clock] += timeline_now(*task.timeline, clock) * change;
    }
}

double time_left(const Registration& timer) noexcept {
    return std::max(timer.deadline - scaled_now(*timer.task, timer.index), 0.0);
}

bool is_armed(const Registration& wait) noexcept { return alarm_of(wait) != Alarm::None; }

void disarm(Registration& wait) noexcept {
    if (is_armed(wait)) queue_of(wait).cancel(wait);
}

void set_trigger(Registration& wait, Trigger trigger, std::size_t index) {
    if (wait.trigger != Trigger::None) clear_trigger(wait);
    wait.trigger = trigger;
    wait.index = static_cast<std::uint32_t>(index);
    arm(wait);
}

void set_deadline(Registration& wait, std::size_t clock, double deadline) {
    set_timer(wait, clock, deadline - wait.task->offset[clock]);
}

void set_delay(Registration& wait, std::size_t clock, double delay) {
    set_timer(wait, clock, scaled_now(*wait.task, clock) + delay);
}

void leave_waits(Task& task) noexcept {
    task.needed = 0;
    task.flags |= flag::parking;
    for (Registration& wait : waits_of(task)) {
        clear_trigger(wait);
        if (wait.ops != nullptr && !wait.ended_itself) wait.ops->withdraw(wait.object);
        task.core->waits.leave(wait);
    }
    task.wait_count = 0;
    task.flags &= ~(flag::registered | flag::parking | flag::polled);
}

void end_wait(Registration& wait) noexcept {
    Task& task = *wait.task;
    if (task.has(flag::polled)) disturb_poll(wait);
    if (!count_as_ended(wait)) return;
    disturb_polls(task);
    task.timeline->wake(task);
}

void end_by_waker(Registration& wait) noexcept {
    if (is_open(wait)) wait.ended_itself = true;
    end_wait(wait);
}

void end_suspension(Registration& wait, std::exception_ptr error) noexcept {
    if (!is_open(wait)) return;
    wait.task->needed = 1;
    wait.task->wait_error = std::move(error);
    end_wait(wait);
}

void hold_frame_wait(Task& task) noexcept {
    if (!task.has(flag::registered)) {
        try {
            task.waits = &task.own;
            enter_wait(task, task.own);
            task.needed = 1;
            task.own.trigger = Trigger::Time;
            task.own.index = frame_clock;
            task.own.deadline = scaled_now(task, frame_clock) + 1;
            return;
        } catch (const std::bad_alloc&) {  // It then resumes with the pause, not a frame after it.
        }
    }
    task.flags |= flag::held;
}

void retime(Task& task, bool paused, double scale, List<Registration>& unpaused) noexcept {
    const bool was_paused = task.has(flag::paused);
    if (paused == was_paused && scale == task.scale) return;

    Timeline& timeline = *task.timeline;
    const double lead = timeline.clocks.now(ClockId::Game) - task.core->timeline.clocks.now(ClockId::Game);
    task.game_bias += lead * (task.scale - scale);

    std::array<double, frame_clock + 1> old_rate{};
    for (std::size_t clock = 0; clock <= frame_clock; ++clock) old_rate[clock] = rate(task, clock);
    task.flags = paused ? task.flags | flag::paused : task.flags & ~flag::paused;
    task.scale = scale;
    for (std::size_t clock = 0; clock <= frame_clock; ++clock) {
        const double change = old_rate[clock] - rate(task, clock);
        if (change != 0) rebase(task, clock, timeline_now(timeline, clock) * change);
    }

    disturb_polls(task);
    // A wait that is already due keeps its place in this frame.
    for (Registration& wait : waits_of(task)) {
        if (alarm_of(wait) == Alarm::Pending) disarm(wait);
        arm_again(wait, false);
    }
    if (paused || !was_paused) return;

    if (task.has(flag::held)) {
        task.flags &= ~flag::held;
        timeline.wake(task);
    }
    for (Registration& wait : waits_of(task)) {
        if (is_open(wait) && wait.ops != nullptr && wait.trigger != Trigger::Join) unpaused.push_back(wait);
    }
}

void move_waits(Task& task, Timeline& to) noexcept {
    Timeline& from = *task.timeline;
    for (std::size_t clock = 0; clock <= frame_clock; ++clock) {
        rebase(task, clock, (timeline_now(from, clock) - timeline_now(to, clock)) * rate(task, clock));
    }
    task.game_bias = 0;
    for (Registration& wait : waits_of(task)) {
        const bool asked = wait.trigger == Trigger::Poll && wait.ticket <= from.polled_up_to;
        const bool due = alarm_of(wait) == Alarm::Due && !asked;
        task.timeline = &from;
        disarm(wait);
        task.timeline = &to;
        arm_again(wait, due);
    }
    task.timeline = &to;
}

}  // namespace weft::detail
