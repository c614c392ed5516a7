#include "scheduling/timeline.hpp"

#include "scheduling/core.hpp"
#include "scheduling/polling.hpp"
#include "scheduling/thread_state.hpp"
#include "scheduling/waiting.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {
namespace {

constexpr std::size_t index_of(ClockId clock) noexcept { return static_cast<std::size_t>(clock); }

}  // namespace

Timeline::Timeline(Core& core, const Clocks& start, Skip* owner)
    : clocks(start),
      skip(owner),
      core_(core),
      timers_{AlarmQueue(core.waits), AlarmQueue(core.waits), AlarmQueue(core.waits), AlarmQueue(core.waits),
              AlarmQueue(core.waits)},
      polls_(core.waits) {
    waiters_of(Access::index(Phase::EndOfFrame));
}

AlarmQueue& Timeline::waiters_of(std::uint32_t phase_index) {
    while (phase_waiters_.size() <= phase_index) {
        phase_waiters_.push_back(std::make_unique<AlarmQueue>(core_.waits));
    }
    return *phase_waiters_[phase_index];
}

void Timeline::grow(std::size_t count) {
    count = std::max({count, 2 * room_, std::size_t{16}});
    for (ReadyList* list : {&next_frame, &woken_, &woken_later_}) list->reserve(count);
    const bool reading = source_ == Source::ThisFrame;
    if (reading) this_frame_.read_up_to(cursor);
    this_frame_.reserve(count);
    if (reading) cursor = this_frame_.seal();
    room_ = count;
}

void Timeline::shrink() noexcept {
    if (stage_ != Stage::Closed) return;
    for (AlarmQueue& queue : timers_) queue.shrink();
    for (const auto& queue : phase_waiters_) queue->shrink();
    polls_.shrink();
    if (core_.task_count != 0) return;
    for (ReadyList* list : {&next_frame, &this_frame_, &woken_, &woken_later_}) *list = {};
    room_ = 0;
}

void Timeline::collect(ClockId clock) noexcept {
    AlarmQueue& queue = timers_[index_of(clock)];
    if (!queue.empty()) queue.collect(key_of(clocks.now(clock) + deadline_tolerance));
}

// What is due is settled here, so that no wait made during the frame can fall due in it.
void Timeline::begin_frame(const FrameStep& step) noexcept {
    clocks.advance(step);
    if (step.frames == 0) return;
    this_frame_.take_all(next_frame);
    timers_[frame_clock].collect(clocks.frame());
    polls_.collect(0);
    polled_up_to = 0;
    collect(ClockId::Game);
    collect(ClockId::Unscaled);
    collect(ClockId::Real);
}

bool Timeline::fall_in_with(const Timeline& other) noexcept {
    phase = other.phase;
    stage_ = other.stage_;
    pass_ = ++core_.passes;
    return stage_ != Stage::Closed;
}

void Timeline::run_all_waiters() {
    const std::uint32_t index = Access::index(phase);
    AlarmQueue* waiters = index < phase_waiters_.size() ? phase_waiters_[index].get() : nullptr;
    if (stage_ == Stage::Callbacks) {
        if (waiters != nullptr) waiters->collect(0);
        if (phase == Phase::FixedUpdate) collect(ClockId::Fixed);
        stage_ = Stage::Waiters;
        run_woken();
    }
    if (phase == Phase::Update) {
        run_alarms(timers_[frame_clock]);
        if (!this_frame_.empty()) run_this_frame();
        run_alarms(timers_[index_of(ClockId::Game)]);
        run_alarms(timers_[index_of(ClockId::Unscaled)]);
        run_alarms(timers_[index_of(ClockId::Real)]);
    }
    if (waiters != nullptr) run_alarms(*waiters);
    if (phase == Phase::FixedUpdate) run_alarms(timers_[index_of(ClockId::Fixed)]);
    if (phase == Phase::Update && polls_.has_due()) run_polls(core_, *this);
    run_woken();
}

WEFT_NOINLINE void Timeline::run_from(Source source, Task* first) {
    source_ = source;
    exceptions = &exception_state();
    if (Task* task = first != nullptr ? first : next()) {
        this_thread.running = task;
        Lane* const outer = std::exchange(this_thread.lane, this);
        switch_context(host, task->context, *exceptions);
        this_thread.lane = outer;
        this_thread.running = nullptr;
    }
    source_ = Source::None;
}

void Timeline::run_this_frame() {
    work += this_frame_.size();
    next_frame.make_room();
    cursor = this_frame_.seal();
    run_from(Source::ThisFrame);
    cursor = &ReadyList::only_gap;
    this_frame_.clear();
}

void Timeline::run_all_woken() {
    while (has_woken()) {
        run_from(Source::Woken);
        if (Task* task = std::exchange(livelocked_, nullptr)) {
            core_.report_fault(
                *task->result,
                "was woken 10000 times in one pass, and is put off to the next frame whenever that "
                "happens. Coroutines that keep waking each other should also wait a frame.");
        }
    }
}

Task* Timeline::next() noexcept {
    switch (source_) {
        case Source::ThisFrame: return next_of_this_frame();
        case Source::Woken: return next_woken();
        case Source::Alarms: return next_alarmed();
        case Source::None: break;
    }
    return nullptr;
}

Task* Timeline::next_of_this_frame() noexcept {
    while (cursor != this_frame_.end()) {
        prefetch_whole_tasks(cursor[3], cursor[8]);
        HotTask* entry = *cursor++;
        if (entry == &ReadyList::gap) continue;
        auto& task = static_cast<Task&>(*entry);
        if (!task.has(flag::paused)) return &task;
        hold_frame_wait(task);
    }
    return nullptr;
}

Task* Timeline::next_woken() noexcept {
    while (Task* task = woken_.pop()) {
        ++work;
        if (task->has(flag::paused)) {
            task->flags |= flag::held;
            continue;
        }
        if (std::exchange(task->pass, pass_) != pass_) task->wakes = 0;
        if (++task->wakes <= most_wakes) return task;
        next_frame.push(*task);
        // One report serves all that take part, for as long as it goes on.
        const bool goes_on = std::exchange(livelock_ends_, clocks.frame() + 2) > clocks.frame();
        if (!std::exchange(task->livelock_reported, true) && !goes_on) {
            livelocked_ = task;  // The host reports it: on_error must not run on a stranger's stack.
            break;
        }
    }
    return nullptr;
}

Task* Timeline::next_alarmed() noexcept {
    while (Registration* wait = alarm_source_->next()) {
        ++work;
        alarm_source_->cancel(*wait);
        // A paused coroutine's wait is armed again when the pause ends.
        if (!wait->task->has(flag::paused) && count_as_ended(*wait)) return wait->task;
    }
    return nullptr;
}

ReadyList* Timeline::list_holding(const Task& task) noexcept {
    if (source_ == Source::ThisFrame) this_frame_.read_up_to(cursor);
    for (ReadyList* list : {&next_frame, &this_frame_, &woken_, &woken_later_}) {
        if (list->holds(task)) return list;
    }
    return nullptr;
}

void Timeline::unqueue(Task& task) noexcept {
    task.flags &= ~flag::held;
    if (ReadyList* list = list_holding(task)) list->remove(task);
}

void Timeline::adopt(std::span<Task*> tasks) {
    std::ranges::stable_sort(tasks, {}, &Task::position);
    for (Task* task : tasks) {
        Timeline& from = *task->timeline;
        if (ReadyList* list = from.list_holding(*task)) {
            list->remove(*task);
            if (list == &from.woken_ || list == &from.woken_later_) {
                (list == &from.woken_ && stage_ != Stage::Closed ? woken_ : woken_later_).push(*task);
            } else {
                // This frame's list cannot grow while it is read, and adds nothing once the frame is over.
                const bool due = list == &from.this_frame_ && source_ != Source::ThisFrame;
                (due ? this_frame_ : next_frame).push(*task);
            }
        }
        from.no_skips -= task->no_skips;
        no_skips += task->no_skips;
        move_waits(*task, *this);
    }
    for (AlarmQueue& queue : timers_) queue.sort_due();
    for (const auto& queue : phase_waiters_) queue->sort_due();
    polls_.sort_due();
}

}  // namespace weft::detail
