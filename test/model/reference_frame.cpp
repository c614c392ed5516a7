// The reference scheduler: the order of a frame.

#include "model/reference.hpp"

#include <utility>

namespace weft::model {
namespace {

double speed_of(const Group& group) {
    return group.scale * (group.host != nullptr ? speed_of(*group.host->group) : 1);
}

}  // namespace

void Reference::tick(double dt) {
    advance(std::min(dt, longest_step) * time_scale, dt);
    for (; game_time_ - stepped_time_ >= fixed_step; stepped_time_ += fixed_step) run_pass(FixedUpdate);
    for (const Pass next : {Update, LateUpdate, EndOfFrame}) run_pass(next);

    for (const Handle& task : tasks_) {
        const auto holds_back = [&](const WaitPtr& wait) { return wait->awaited == task; };
        if (!task->is_arm && std::ranges::none_of(waits_, holds_back)) report(*task);
    }
}

// What is due in this frame is settled now.
void Reference::advance(double game, double unscaled) {
    ++frame;
    game_time_ += game;
    unscaled_time_ += unscaled;
    for (const WaitPtr& wait : waits_) {
        const auto count_down = [&](double now, double step, double speed) {
            wait->left -= step * speed;
            wait->due = wait->left <= 0;
            wait->deadline = speed == 0 ? 0 : std::max(now + wait->left / speed, 0.0);
        };
        if (wait->kind == Wait::NextFrame) count_down(static_cast<double>(frame), wait->left, 1);
        if (wait->task->paused) continue;
        if (wait->kind == Wait::Poll) wait->due = true;
        if (wait->kind == Wait::Frames) count_down(static_cast<double>(frame), 1, 1);
        if (wait->kind == Wait::GameTime) count_down(game_time_, game, speed_of(*wait->task->group));
        if (wait->kind == Wait::UnscaledTime) count_down(unscaled_time_, unscaled, 1);
    }
}

void Reference::run_pass(Pass opened) {
    pass = opened;
    in_pass_ = true;
    for (const WaitPtr& wait : waits_) {
        if (wait->kind == Wait::InPhase) wait->due = wait->which == pass && !wait->task->paused;
    }
    if (pass == Update) {
        woken_.swap(woken_between_passes_);
        run_woken();
        for (const auto kind : {Wait::Frames, Wait::GameTime, Wait::UnscaledTime}) run_due(kind);
    }
    run_due(Wait::InPhase);
    if (pass == Update) run_due(Wait::Poll);
    run_woken();
    in_pass_ = false;
}

void Reference::run_woken() {
    while (!woken_.empty()) {
        Task& task = *woken_.front();
        woken_.pop_front();
        task.kept_wake = task.paused;
        if (!task.paused) resume(task, false);
    }
}

void Reference::run_due(Wait::Kind kind) {
    std::vector<WaitPtr> due;
    std::ranges::copy_if(waits_, std::back_inserter(due), [&](const WaitPtr& wait) {
        return wait->due && (wait->kind == Wait::NextFrame ? Wait::Frames : wait->kind) == kind;
    });
    std::ranges::stable_sort(due, {}, [](const WaitPtr& wait) { return wait->deadline; });
    for (const WaitPtr& wait : due) {
        Task& task = *wait->task;
        if (wait->over || task.needed == 0) continue;
        if (task.paused) {
            wait->due = false;
            if (wait->kind != Wait::NextFrame) continue;
            std::erase(waits_, wait);  // It has one frame left, from whenever the pause ends.
            waits_.push_back(std::make_shared<Wait>(Wait{.kind = Wait::Frames, .left = 1, .task = &task}));
        } else if (kind == Wait::Poll) {
            poll(*wait);
        } else if (count_ended(*wait)) {
            resume(task, false);
        }
    }
}

void Reference::poll(Wait& wait) {
    Task& task = *wait.task;
    task.running = true;
    const bool holds = wait.predicate(task.wait_error);
    task.running = false;

    if (task.stopping && stop_can_reach(task)) return deliver_stop(task, false);
    const bool failed = task.wait_error != Nothing;
    if (!failed && !holds) return;
    if (failed && task.needed != 0) task.needed = 1;
    if (task.paused) return end(wait);
    if (count_ended(wait)) resume(task, false);
}

}  // namespace weft::model
