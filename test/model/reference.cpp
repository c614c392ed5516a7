// The reference scheduler: a coroutine's life, its waits and its stops.

#include "model/reference.hpp"

#include <utility>

namespace weft::model {

Group& Reference::make_group(Task* host) {
    Group& group = groups_.emplace_back(Group{.host = host, .paused = host != nullptr && host->paused});
    if (host != nullptr) host->scopes.push_back(&group);
    return group;
}

std::vector<Task*> Reference::alive(const Group* group) const {
    std::vector<Task*> found;
    for (const Handle& task : tasks_) {
        if (task->state == State::Running && (group == nullptr || task->group == group))
            found.push_back(task.get());
    }
    return found;
}

Handle Reference::handle_of(const Task& task) const {
    return *std::ranges::find_if(tasks_, [&](const Handle& handle) { return handle.get() == &task; });
}

Handle Reference::start(Task& starter, Group& group, const std::function<void(Task&)>& body) {
    const bool is_brief = std::exchange(starter.starts_an_arm, false) && starter.forced;
    const bool being_stopped = (stopping_ != 0 && !is_brief) || group.stopping != 0 || group.forced;
    if (!being_stopped && !group.active && !starter.stopping) starter.thrown = Misuse;
    if (being_stopped || !group.active) return std::make_shared<Task>(Task{.state = State::Stopped});

    Handle task = std::make_shared<Task>(Task{.is_coroutine = true,
                                              .group = &group,
                                              .starter = starter.is_coroutine ? &starter : nullptr,
                                              .paused = group.paused});
    tasks_.push_back(task);
    task->steps.push_back({[&body, &task = *task] { body(task); }});
    run(*task);
    return task;
}

void Reference::run(Task& task, bool nested) {
    task.nested = nested;
    task.running = true;
    while (!task.suspended && !task.steps.empty()) {
        const Step step = std::move(task.steps.back());
        task.steps.pop_back();
        if (step.always || task.thrown == Nothing) step.take();
    }
    task.running = false;
    if (!task.suspended && task.is_coroutine) finish(task);
}

void Reference::finish(Task& task) {
    const bool failed = task.thrown != Nothing && task.thrown != StopOrBreak;
    task.state = failed ? State::Failed : task.saw_stop && !task.broke ? State::Stopped : State::Finished;
    task.unread = failed && task.thrown != Busy;
    const bool was_paused = std::exchange(task.paused, false);
    Task* caller = nullptr;
    for (const WaitPtr& wait : waits_) {
        if (wait->awaited.get() != &task) continue;
        if (wait->is_child && task.state != State::Stopped && wait->task->needed <= 1) caller = wait->task;
        if (wait->task->needed == 0) continue;
        if (failed && wait->is_child) wait->task->needed = 1;
        end(*wait);
    }

    // The rule of handing over: a child's end reaches its caller as a return would.
    if (caller == nullptr) return;
    caller->has_result = true;
    if (task.nested || (caller->paused && !was_paused)) return;
    unqueue(*caller);
    resume(*caller, false);
}

void Reference::unqueue(Task& task) {
    std::erase(woken_, &task);
    std::erase(woken_between_passes_, &task);
    task.kept_wake = false;
}

// If not, the wait throws or returns at once.
bool Reference::may_wait(Task& task) {
    if (!task.stopping || task.closing) return true;
    if (task.destructors != 0 || task.shields != 0) return !task.forced;
    task.in_combinator ? static_cast<void>(task.stop_is_noted = true) : throw_stop(task);
    return false;
}

void Reference::throw_stop(Task& task) {
    task.saw_stop = true;
    task.thrown = StopOrBreak;
}

bool Reference::is_ready(Task& task, const Wait& wait) {
    if (wait.kind == Wait::OnEvent) return events[wait.which];
    if (wait.kind == Wait::OnEnd) return wait.awaited == nullptr || wait.awaited->state != State::Running;
    if (wait.kind != Wait::OnLock) return false;
    if (wait.lock->holder == nullptr) wait.lock->holder = &task;
    return wait.lock->holder == &task;
}

void Reference::wait(Task& task, std::vector<Wait> waits, std::size_t needed) {
    task.last_ended = -1;
    if (!task.is_coroutine) task.thrown = Misuse;
    if (!task.is_coroutine || !may_wait(task) || needed == 0) return;

    std::vector<WaitPtr> parked;
    for (int index = 0; Wait & wait : waits) {
        wait.task = &task;
        wait.index = task.last_ended = index++;
        if (!is_ready(task, wait)) {
            parked.push_back(std::make_shared<Wait>(std::move(wait)));
        } else if (--needed == 0) {
            return;
        }
    }
    if (std::ranges::any_of(parked, [&](const WaitPtr& wait) { return wait->awaited.get() == &task; })) {
        task.thrown = Misuse;
        return;
    }
    waits_.insert(waits_.end(), parked.begin(), parked.end());
    task.needed = needed;
    task.suspended = true;
}

// Returns whether it was the last that its coroutine needed.
bool Reference::count_ended(Wait& wait) {
    if (wait.over || wait.task->needed == 0) return false;
    wait.over = true;
    wait.task->last_ended = wait.index;
    return --wait.task->needed == 0;
}

void Reference::end(Wait& wait) {
    if (count_ended(wait)) wake(*wait.task);
}

void Reference::wake(Task& task) { (in_pass_ ? woken_ : woken_between_passes_).push_back(&task); }

void Reference::resume(Task& task, bool by_stop, bool nested) {
    by_stop = !std::exchange(task.has_result, false) && by_stop;
    std::erase_if(waits_, [&](const WaitPtr& wait) {
        if (wait->task != &task) return false;
        if (wait->lock != nullptr) std::erase(wait->lock->queue, &task);
        wait->awaited = nullptr;
        wait->over = true;
        return true;
    });
    task.suspended = false;
    const int error = std::exchange(task.wait_error, Nothing);
    if (by_stop) {
        if (error != Nothing) trace.reports.push_back(error);
        task.last_ended = -1;
        may_wait(task);
    } else if (error != Nothing) {
        task.thrown = error;
    }
    run(task, nested);
}

void Reference::set_event(unsigned event) {
    events[event] = true;
    for (const WaitPtr& wait : waits_) {
        if (wait->kind == Wait::OnEvent && wait->which == event) end(*wait);
    }
}

// To the first in the queue who is not paused and has not timed out. One that is replacing the holder has
// yet to wait.
void Reference::hand_on(Lock& lock) {
    for (Task* task : lock.queue) {
        if (lock.holder != nullptr) return;
        if (task->suspended && (task->paused || task->needed == 0)) continue;
        lock.holder = task;
        for (const WaitPtr& wait : waits_) {
            if (wait->task == task && wait->lock == &lock) end(*wait);
        }
    }
}

void Reference::leave_lock(Task& task, Lock& lock) {
    std::erase(lock.queue, &task);
    if (lock.holder != &task) return;
    lock.holder = nullptr;
    hand_on(lock);
}

void Reference::update_pauses(Task* first, std::deque<Group*> groups) {
    std::vector<Task*> unpaused;
    const auto update = [&](Task& task) {
        const bool paused = !task.stopping && (task.paused_itself || task.holds != 0 || task.group->paused);
        if (task.state != State::Running || std::exchange(task.paused, paused) == paused) return;
        if (!paused && std::exchange(task.kept_wake, false)) wake(task);
        if (!paused) unpaused.push_back(&task);
        groups.insert(groups.end(), task.scopes.begin(), task.scopes.end());
    };
    if (first != nullptr) update(*first);
    for (; !groups.empty(); groups.pop_front()) {
        Group& group = *groups.front();
        group.paused =
            group.paused_itself || group.holds != 0 || (group.host != nullptr && group.host->paused);
        for (Task* task : alive(&group)) update(*task);
    }
    for (const WaitPtr& wait : waits_) {
        const bool is_told = wait->task->needed != 0 && std::ranges::count(unpaused, wait->task) != 0;
        if (is_told && wait->lock != nullptr) hand_on(*wait->lock);
    }
}

void Reference::stop(Task& task, bool forced) {
    task.forced = task.forced || forced;
    task.stopping = true;
    refresh(task);
    if (!task.running) deliver_stop(task, true);
}

bool Reference::stop_can_reach(const Task& task) {
    if (task.closing) return task.forced && !task.has_forced_scope;
    return task.forced || (task.shields == 0 && task.destructors == 0);
}

void Reference::deliver_stop(Task& task, bool nested) {
    if (!stop_can_reach(task)) return;
    unqueue(task);
    resume(task, true, nested);
}

void Reference::stop_all(Group* group, bool forced) {
    int& stopping = group != nullptr ? group->stopping : stopping_;
    if (forced) group->forced = true;
    ++stopping;
    for (Task* task : alive(group)) {
        const bool by_force = group != nullptr && group->forced;
        if (task->state == State::Running && !(by_force ? task->forced : task->stopping))
            stop(*task, by_force);
    }
    --stopping;
}

// Starts stay refused throughout, and afterwards.
void Reference::close_scope(Task& task, Group& scope) {
    task.closing = false;
    ++scope.stopping;
    const bool was_forced = task.forced;
    stop_all(&scope, task.forced || !task.is_coroutine);
    if (task.forced && !was_forced)
        stop_all(&scope, true);  // A child's unwinding has destroyed the task's owner.
    const std::vector<Task*> left = alive(&scope);
    if (left.empty() || !task.is_coroutine) return;

    task.closing = true;
    task.has_forced_scope = task.forced;
    task.steps.push_back({[this, &task, &scope] { close_scope(task, scope); }, true});
    wait(task, {{.kind = Wait::OnEnd, .awaited = handle_of(*left[0])}});
}

void Reference::shut_down() {
    ++stopping_;
    while (!alive().empty()) {
        for (Task* task : alive()) {
            if (task->state != State::Running) continue;
            task->has_forced_scope = false;  // No pass will come to wake it.
            stop(*task, true);
        }
    }
    for (const Handle& task : tasks_) report(*task);
}

void Reference::report(Task& task) {
    if (std::exchange(task.unread, false)) trace.reports.push_back(task.thrown);
}

void Reference::report_dropped_errors() {
    for (const Handle& task : tasks_) {
        if (task.use_count() == 1) report(*task);
    }
}

}  // namespace weft::model
