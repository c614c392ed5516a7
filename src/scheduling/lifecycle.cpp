#include "scheduling/lifecycle.hpp"

#include "scheduling/stopping.hpp"
#include "scheduling/waiting.hpp"

namespace weft::detail {
namespace {

// What the other side needs to know at a first switch, and at a visit. They are on the caller's stack.
struct Start : Context {
    const Launch* request;
};
struct Visit : Context {
    void (*function)(void*) noexcept;
    void* argument;
};

WEFT_ALWAYS_INLINE inline void switch_into(Task& task, Context& here) noexcept {
    const Handover handover(*task.core, &task);
    task.resumer = &here;
    task.flags |= flag::nested;
    switch_context(here, task.context, exception_state());
}

// A value's destructor, on_error and a behaviour's destructor are not part of the coroutine.
WEFT_NOINLINE void release_as_host(Core& core, Result& result, Group& group) noexcept {
    const HostScope scope(core);
    release(result);
    release(group);
}

WEFT_NOINLINE void part_company(Task& self, Status status) noexcept {
    while (self.kept.pop_front() != nullptr) {
    }
    while (Group* scope = self.scopes.first()) detach_scope(*scope);
    while (Registration* wait = self.joiners.pop_front()) {
        (status == Status::Failed && wait->urgent_failure) ? end_suspension(*wait) : end_wait(*wait);
    }
}

// Takes the coroutine out of everything, and tells those who wait for it.
WEFT_ALWAYS_INLINE inline void retire(Task& self, Status status) noexcept {
    Core& core = *self.core;
    Result& result = *self.result;
    Group& group = *self.group;
    if (self.locals != nullptr) {
        const HostScope scope(core);
        self.locals = nullptr;
    }
    while (self.hooks.pop_front() != nullptr) {
    }
    observe_suspend(self);

    result.status = status;
    result.task = nullptr;
    if (status == Status::Failed && !result.expected_failure) core.unread_errors.push_back(result);
    List<Task, InGroup>::discard(self);
    List<Task, InCore>::discard(self);
    if (self.handles_kept != 0) List<Task, InStarter>::discard(self);
    --group.task_count;
    --core.task_count;
    self.timeline->no_skips -= self.no_skips;
    if (!self.kept.empty() || !self.scopes.empty() || !self.joiners.empty()) part_company(self, status);

    const bool quiet = result.references > 1 || (result.destroy == nullptr && status != Status::Failed);
    if (!quiet || group.keeper != nullptr || group.users == 1) return release_as_host(core, result, group);
    release(result);
    --group.users;
}

// No frame lies between this one and the body: each would make a stop dearer.
[[noreturn]] void enter(RawTransfer transfer) noexcept {
    arrive(transfer);
    Task& self = *this_thread.running;
    Status status = Status::Finished;
    observe_resume(self);
    try {
        const Launch& request = *static_cast<Start*>(self.resumer)->request;
        request.body(request.source, *self.result);
        if (self.stops_thrown != 0) status = Status::Stopped;  // Swallowing a stop does not cancel it.
    } catch (const StopSignal&) {
        status = Status::Stopped;
    } catch (...) {
        status = Status::Failed;
        self.result->error = std::current_exception();
    }
    if (status == Status::Stopped && self.has(flag::broke)) status = Status::Finished;

    retire(self, status);
    Context& next = successor(self);
    StackPool::release(self.stack);
    leave_for_good(self.context, next);
}

// Returns false if the start is to run nothing.
bool admit(const Group& group) {
    if (group.core == nullptr) return false;
    Core& core = *group.core;
    core.claim_thread();
    if (core.stopping != 0 || group.stopping != 0 || group.forced) return false;
    if (!group.active) {
        const Task* caller = this_thread.running;
        if (caller != nullptr && caller->has(flag::stopping)) return false;
        throw UsageError("weft: a coroutine was started on an inactive owner. Call set_active(true) first.");
    }
    if (core.task_count >= core.options.max_coroutines) {
        throw LimitError("weft: cannot start another coroutine: there are " +
                         std::to_string(core.task_count) + ", which is SchedulerOptions::max_coroutines.");
    }
    return true;
}

// The running coroutine, if it is of this scheduler.
Task* starter_in(const Core& core) noexcept {
    Task* running = this_thread.running;
    return running != nullptr && running->core == &core ? running : nullptr;
}

// Does all of a start that can fail. Gives the pool that now has a stack for it, or null if it is to run
// nothing.
WEFT_NOINLINE StackPool* prepare(const Group& group, const Launch& request) {
    if (!admit(group)) return nullptr;
    Core& core = *group.core;
    const std::size_t size = request.options != nullptr ? request.options->stack_size : 0;
    StackPool& pool = size == 0 ? core.default_stacks : core.stacks.of_size(size);
    if (request.footprint > pool.requested_size() / 2) {
        throw LimitError("weft: a coroutine's function and arguments take " +
                         std::to_string(request.footprint) +
                         " bytes, more than half of its stack. Raise stack_size, or pass them by pointer.");
    }
    core.timeline.reserve(core.task_count + 1);
    const Task* starter = starter_in(core);
    if (starter != nullptr && starter->timeline->skip != nullptr) starter->timeline->skip->make_room();
    core.results->reserve(1);
    pool.ensure_free();
    return &pool;
}

// Whether prepare() would have nothing to do, and give the default pool.
WEFT_ALWAYS_INLINE inline bool is_prepared(const Group& group, const Launch& request) noexcept {
    const Core* core = group.core;
    return core != nullptr && core->belongs_here() && (core->stopping | group.stopping) == 0 &&
           !group.forced && group.active && request.options == nullptr && !core->skips.any() &&
           core->task_count < std::min(core->options.max_coroutines, core->timeline.room()) &&
           core->results->spares() != 0 && core->default_stacks.has_free() &&
           request.footprint <= core->options.stack_size / 2;
}

// The parts of a start that most do without.
WEFT_NOINLINE void equip(Task& task, const Launch& request, Coroutine<>& handle) noexcept {
    Core& core = *task.core;
    if (request.options != nullptr) task.result->name = std::move(request.options->name);
    if (sanitizers::active() || core.observer != nullptr) task.flags |= flag::watched;
    if (const Task* starter = starter_in(core)) {
        task.starter_id = starter->id;
        // Or coroutines that each start and wake the next could freeze a frame.
        task.pass = starter->pass;
        task.wakes = starter->wakes;
        task.livelock_reported = starter->livelock_reported;
        // A skipped coroutine's child begins as part of the skip, since it may be waited for at once.
        task.timeline = starter->timeline;
        task.game_bias = starter->game_bias;
        continue_clocks(task, *starter);
        if (task.timeline->skip != nullptr) task.timeline->skip->add(task);
    }
    if (const Task* host = task.group->host) {
        const Task* starter = starter_in(core);
        if (starter != nullptr && starter->group == task.group) host = starter;
        auto* end = &task.locals;
        for (const LocalValue* local = host->locals.get(); local != nullptr; local = local->next.get()) {
            if ((*end = local->copy()) != nullptr) end = &(*end)->next;
        }
    }
    if (task.group->paused) refresh(task);
    Access::attach(handle, *task.result);
}

}  // namespace

WEFT_NOINLINE void launch(Group* target, const Launch& request, Coroutine<>& handle) {
    Group& group = target != nullptr ? *target : current_group();
    StackPool* pool = is_prepared(group, request) ? &group.core->default_stacks : prepare(group, request);
    if (pool == nullptr) return;

    Core& core = *group.core;
    const Stack& stack = pool->take_free();
    Result& result = core.results->make(request.where);
    Task& task = *new (stack.top() - sizeof(Task)) Task(core, core.timeline, group, result, stack);
    result.task = &task;
    task.id = ++core.last_task_id;
    task.scale = group.rate;
    task.started_from = WEFT_RETURN_ADDRESS();
    core.tasks.push_back(task);
    group.tasks.push_back(task);
    ++core.task_count;
    ++group.task_count;
    ++group.users;
    if (request.options != nullptr || this_thread.running != nullptr || group.paused ||
        core.observer != nullptr || sanitizers::active()) {
        equip(task, request, handle);
    } else {
        Access::attach_plainly(handle, result);
    }

    make_context(task.context, task.stack, reinterpret_cast<std::byte*>(&task), enter);
    Start errand;
    errand.request = &request;
    switch_into(task, errand);

    // If it is still running, the next start of a burst will take another stack.
    if (result.task != nullptr && pool->has_free()) {
        prefetch_lines(pool->next_top() - sizeof(Task) - 256, sizeof(Task) / 64 + 4);
    }
    // As with std::thread, a failure to copy the arguments is the caller's.
    if (!result.begun) handle.value();
}

WEFT_NOINLINE void resume_nested(Task& task) noexcept {
    Context here;
    switch_into(task, here);
}

void give_up(Task& self, const char* why) noexcept {
    if (self.has(flag::registered)) leave_waits(self);
    while (Group* scope = self.scopes.first()) {
        scope->abandoned = true;
        detach_scope(*scope);
        stop_group(*scope, true);
    }
    leave_all_handlers();
    while (GiveUpHook* hook = self.hooks.pop_front()) hook->on_given_up();
    self.group->forget(self);
    self.result->given_up = true;
    self.core->report_fault(*self.result, why);
    self.result->references -= self.own_handles;  // These will never be destroyed.
    retire(self, Status::Stopped);
    careful_exit(self.context, successor(self));
}

WEFT_NOINLINE void visit(Task& task, void (*function)(void*) noexcept, void* argument) noexcept {
    Visit errand;
    errand.function = function;
    errand.argument = argument;
    task.flags |= flag::visited;
    switch_into(task, errand);
}

void receive_visit(Task& self) noexcept {
    auto& errand = static_cast<Visit&>(*self.resumer);
    errand.function(errand.argument);
    self.flags &= ~(flag::visited | flag::nested);
    careful_switch(self.context, errand);
}

}  // namespace weft::detail
