#pragma once

// Who has control on this thread: which coroutine or callback, and so which scheduler and owner are current.

#include "core/core.hpp"

namespace weft::detail {

// Lends the thread to other code for a while: to `next`, or to code that is no coroutine. The coroutine that
// had it still counts as running, and the scheduler stays whole even if it is destroyed meanwhile.
class NestedRun : Pinned {
public:
    NestedRun(ThreadState& thread, Core& core, Task* next) noexcept
        : thread_(thread), core_(core), before_(thread.running) {
        core.enter(thread);
        if (before_ != nullptr) {
            if (before_->is(RunState::Watched)) is_observed_ = tell_of_detour(*before_, next);
            before_->state.begin_nested_call();
        }
        thread.running = next;
    }
    ~NestedRun() {
        thread_.running = before_;
        if (before_ != nullptr) {
            before_->state.end_nested_call();
            if (is_observed_) observe(*before_, Happening::DetourEnd);
        }
        core_.leave();
    }

    [[nodiscard]] ThreadState& thread() const noexcept { return thread_; }

private:
    // Tells the observers that `running` has lost control. Returns whether they are to hear when it comes
    // back.
    static bool tell_of_detour(Task& running, Task* next) noexcept;

    ThreadState& thread_;
    Core& core_;
    Task* before_;
    bool is_observed_ = false;
};

// Marks code that a scheduler runs and that is not a coroutine: a callback, a predicate, a posted function.
// Such code cannot wait, and has a current scheduler and owner.
class CallbackScope {
public:
    explicit CallbackScope(Core& scheduler, OwnerState* current = nullptr,
                           ThreadState& thread = this_thread()) noexcept
        : core(scheduler),
          owner_(&use(current != nullptr ? *current : scheduler.root)),
          nested_(thread, scheduler, nullptr),
          outer_(std::exchange(thread.callback, this)) {}
    ~CallbackScope() {
        nested_.thread().callback = outer_;
        release(*owner_);
    }

    [[nodiscard]] OwnerState& owner() const noexcept {
        return *(asking_for != nullptr ? asking_for->owner : owner_);
    }
    void change_owner(OwnerState& current) noexcept { release(*std::exchange(owner_, &use(current))); }
    // Makes another owner current for one call, which costs less than a scope of its own.
    void lend_to(OwnerState& current, std::invocable auto call) noexcept {
        OwnerState* const own = std::exchange(owner_, &use(current));
        call();
        release(*std::exchange(owner_, own));
    }

    Core& core;
    Task* asking_for = nullptr;  // the coroutine whose predicate is being asked
    bool creating = false;       // A behaviour is being made, and has yet to become the current owner.

private:
    static OwnerState& use(OwnerState& used) noexcept {
        ++used.users;
        return used;
    }

    // It is held before the NestedRun begins, since an observer may then destroy its Owner.
    OwnerState* owner_;
    NestedRun nested_;
    CallbackScope* outer_;
};

// The coroutine whose clocks and locals the caller sees.
inline Task* reading_task(const ThreadState& thread) noexcept {
    if (thread.running != nullptr) return thread.running;
    return thread.callback != nullptr ? thread.callback->asking_for : nullptr;
}

[[noreturn]] void refuse_outside_coroutine(const char* action);

// The calling coroutine. Throws UsageError, naming `action`, outside one.
inline Task& running_task(const char* action, const ThreadState& thread = this_thread()) {
    if (thread.running == nullptr) refuse_outside_coroutine(action);
    return *thread.running;
}

[[noreturn]] void refuse_in_hook(const char* action, const Task& self);

// The same, for what only its script may do: not an observer or a wait object, which also run on its stack.
WEFT_ALWAYS_INLINE Task& acting_task(const char* action, const ThreadState& thread = this_thread()) {
    Task& self = running_task(action, thread);
    if (self.is(RunState::CannotWait)) refuse_in_hook(action, self);
    return self;
}

// This thread's, or null until it is made. It is deleted when the thread ends.
Scheduler*& default_scheduler() noexcept;

// The generator in whose body the caller is, if any.
GeneratorState* innermost_generator() noexcept;

// The scheduler with this id, if the caller is one of its coroutines or callbacks.
WEFT_ALWAYS_INLINE Core* core_under_way(std::uint32_t id, const ThreadState& thread) noexcept {
    if (thread.running != nullptr && thread.running->core->id == id) [[likely]]
        return thread.running->core;
    return thread.callback != nullptr && thread.callback->core.id == id ? &thread.callback->core : nullptr;
}

// The scheduler with this id, if the caller may use it directly.
inline Core* core_at_hand(std::uint32_t id) noexcept {
    if (Core* core = core_under_way(id, this_thread())) return core;
    Core* here = id != 0 ? Inbox::find_here(id) : nullptr;
    return here != nullptr && !here->has_moved() ? here : nullptr;
}

// The calling coroutine, if there is one.
inline SetBy set_by_caller() noexcept {
    Task* task = this_thread().running;
    if (task != nullptr) task->edit_extras().has_set_any = true;
    return task != nullptr ? SetBy{task->id, task->starter_id} : SetBy{};
}

inline bool is_being_polled(const Task& task) noexcept {
    return task.timeline->polling != nullptr && task.timeline->polling->asking_for == &task;
}

// Whether it, or code that it called, or its predicate, has control.
inline bool is_running(const Task& task) noexcept {
    if (!task.core->is_entered()) return false;
    return &task == task.core->thread->running || task.is(RunState::InNestedCall) || is_being_polled(task);
}

}  // namespace weft::detail
