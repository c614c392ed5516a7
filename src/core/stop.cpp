// Telling coroutines to stop, and what a script may ask or do about that.

#include "core/switching.hpp"

#include <weft/generator.hpp>

namespace weft {
namespace detail {
namespace {

Stop how_stopped(const Task& task) noexcept { return task.stop.is_forced() ? Stop::Forced : Stop::Polite; }

// Calls `act` once for each, oldest first. `act` may end any of them, so the loop keeps its place by a handle
// to the one before.
template <class Tag, class Act>
void for_each_oldest_first(List<Task, Tag>& tasks, Act act, Task* first = nullptr) noexcept {
    std::uint64_t last_id = 0;
    for (Task* task = first != nullptr ? first : tasks.first(); task != nullptr;) {
        Task* const next = tasks.after(*task);
        if (task->id <= last_id) {
            task = next;
            continue;
        }
        if (const Task* soon = likely_next(*task, tasks)) {
            prefetch_lines(reinterpret_cast<const std::byte*>(soon) - 640, Task::usual_lines + 10);
        }
        last_id = task->id;
        Coroutine<> survivor = handle_to(tasks.before(*task));
        act(*task);
        task = task_of(survivor);
        if (task != nullptr) continue;
        survivor = {};  // This may run on_error, which may end more.
        task = tasks.first();
    }
}

template <class Tag>
void stop_each(List<Task, Tag>& tasks, Stop how, Task* first = nullptr) noexcept {
    const auto act = [how](Task& task) {
        if (how == Stop::Forced ? !task.stop.is_forced() : !task.is(RunState::Stopping)) stop(task, how);
    };
    for_each_oldest_first(tasks, act, first);
}

// Forces a stop on each. If the one before `member` has had one, an outer loop has done all the older ones,
// so this begins at `member`.
template <class Tag>
void force_the_rest(List<Task, Tag>& tasks, Task& member) noexcept {
    const Task* before = tasks.before(member);
    stop_each(tasks, Stop::Forced, before != nullptr && before->stop.is_forced() ? &member : nullptr);
}

// A child that is running cannot be unwound from here even by force, and may be using this stack, so this
// waits for it whatever happens. Returns false if there is no memory to wait with.
bool wait_for_child(Task& self, Result& child, Stop passed_on) noexcept {
    const Coroutine<> handle = child.handle();
    bool waited = true;
    self.stop.begin_closing(passed_on);
    try {
        suspend_on(handle, self.waiting_at);
    } catch (...) {
        waited = false;
    }
    self.stop.end_closing();
    return waited;
}

}  // namespace

void stop(Task& task, Stop how) noexcept {
    prefetch_wait_frames(task, 10);
    prefetch_lines(task.result, 2);
    if (Escort* escort = task.extras().escort; escort != nullptr && !task.is(RunState::Stopping)) [[unlikely]]
        escort->on_stop(task.core->moment());
    if (how == Stop::Forced) task.stop.force();
    task.state.begin_stopping();
    if (task.is(RunState::Paused)) refresh(task);
    if (is_running(task)) return disturb_polls(task);
    if (interrupt_for_stop(task)) resume_nested(task);
}

void stop_all(OwnerState& owner, Stop how) noexcept {
    owner.forced = owner.forced || how == Stop::Forced;
    if (owner.tasks.empty()) return;
    const CallbackScope scope(*owner.core, &owner);
    ++owner.stopping;
    stop_each(owner.tasks, owner.forced ? Stop::Forced : Stop::Polite);
    --owner.stopping;
}

void stop_all(Core& core) noexcept {
    const CallbackScope scope(core);
    ++core.stopping;
    stop_each(core.tasks, Stop::Polite);
    --core.stopping;
}

void stop_the_others(Task& self) noexcept {
    for (Task* task = &self; task != nullptr; task = outer_task(*task)) {
        if (task->owner->forced) {
            const CallbackScope scope(*self.core, task->owner);
            force_the_rest(task->owner->tasks, *task);
        }
        if (self.core->root.forced && outer_task(*task) == nullptr) {
            const CallbackScope scope(*self.core);
            return force_the_rest(self.core->tasks, *task);
        }
    }
}

void force_stop_of_each(Core& core) noexcept {
    core.root.forced = true;
    for_each_oldest_first(core.tasks, [](Task& task) {
        const Coroutine<> handle = handle_to(&task);
        stop(task, Stop::Forced);
        // It was waiting for a child that has ended, and no later pass will resume it.
        if (!handle.is_done() && task.stop.is_closing() && task.needed == 0 && !is_running(task))
            resume_out_of_turn(task);
    });
}

void close_scope(OwnerState& scope) noexcept {
    Task& self = *scope.enclosing;
    ++scope.stopping;
    for (bool stopped = false; !scope.tasks.empty(); stopped = true) {
        if (!stopped || (self.stop.is_forced() && !scope.forced)) stop_all(scope, how_stopped(self));
        const Task* child = scope.tasks.first();
        if (child == nullptr) break;
        if (wait_for_child(self, *child->result, scope.forced ? Stop::Forced : Stop::Polite)) continue;
        stop_all(scope, Stop::Forced);
        break;
    }
    --scope.stopping;
}

void close_child(Task& self, Result& child) noexcept {
    while (child.task != nullptr) {
        const Stop how = how_stopped(self);
        stop(*child.task, how);
        if (child.task == nullptr || wait_for_child(self, child, how)) continue;
        if (child.task != nullptr) stop(*child.task, Stop::Forced);
        break;
    }
}

void give_up(Task& self, const char* why) noexcept {
    WEFT_ASSERT(!self.is(RunState::Registered));
    while (OwnerState* scope = self.extras().scopes.first()) {
        scope->abandoned = true;
        detach_scope(*scope);
        stop_all(*scope, Stop::Forced);
    }
    leave_all_handlers();
    while (Holding* holding = self.edit_extras().holdings.pop_front()) holding->on_given_up();
    self.core->report_fault(self, why);
    Context& next = retire(self, Status::Stopped);
    self.core->given_up.push_back(self);
    // Not an exit, for which AddressSanitizer would free the locals that it keeps off the stack.
    careful_switch(self.fiber.context, next);
    fatal("a coroutine that was given up has been resumed.");
}

}  // namespace detail

using detail::raw_thread_state;
using detail::Task;
using detail::task_of;

std::uint32_t detail::stops_delivered() noexcept {
    const Task* task = detail::this_thread().running;
    return task != nullptr ? task->fiber.stops_seen() : 0;
}

WEFT_OPAQUE bool is_stopping() noexcept {
    const Task* task = raw_thread_state.running;
    return task != nullptr && task->is(detail::RunState::Stopping);
}

bool detail::stop_is_due() noexcept {
    const ThreadState& thread = this_thread();
    return is_stopping() && thread.running->stop.judge(thread.exceptions->uncaught != 0) == WaitEnd::Stopped;
}

bool detail::is_on_own_stack(const void* object) noexcept {
    const Task* running = this_thread().running;
    if (running == nullptr) return false;
    if (const GeneratorState* generator = innermost_generator();
        generator != nullptr && generator->has_frame(object))
        return true;
    for (const Task* task = running; task != nullptr; task = outer_task(*task)) {
        if (is_local_of(*task, running, object)) return true;
    }
    return false;
}

bool detail::goes_with_stop(const void* object) noexcept {
    const Task* running = this_thread().running;
    for (const Task* task = running; task != nullptr && task->is(RunState::Stopping);) {
        if (is_local_of(*task, running, object)) return true;
        task = outer_task(*task);
    }
    return false;
}

WEFT_OPAQUE bool waits_are_cut_short() noexcept {
    const Task* self = raw_thread_state.running;
    return self != nullptr && self->is(detail::RunState::Stopping) && self->stop.is_forced();
}

Shield::Shield() noexcept {
    if (Task* task = task_of(own_.coroutine)) task->stop.raise_shield();
}

Shield::~Shield() {
    if (Task* task = task_of(own_.coroutine)) task->stop.lower_shield();
}

void yield_break() {
    constexpr const char* action = "yield_break() was called";
    if (detail::this_thread().running != nullptr) detail::acting_task(action);
    // The break is noted before the throw, so that a catch (...) cannot undo it.
    if (detail::GeneratorState* generator = detail::innermost_generator()) {
        generator->broke = true;
        generator->plain_size = 0;
    } else {
        detail::Task& self = detail::running_task(action);
        if (!self.fiber.has_seen_stop()) self.stop.note_break();
        stop(self, detail::Stop::Polite);
        // A script that swallows this throw is given up at a later wait, and not here.
        static_cast<void>(self.fiber.count_stop());
    }
    throw detail::BreakSignal{};
}

}  // namespace weft
