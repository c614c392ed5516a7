// What a script knows of the locks and permits that it holds or wants.

#include "core/current.hpp"

namespace weft::detail {
namespace {

// An arm may take a permit for its caller. The bound keeps a very deep nest linear.
Task* calling_script() noexcept {
    Task* task = this_thread().running;
    for (int level = 0; level != 64 && task != nullptr && task->role != Role::Free; ++level) {
        if (Task* outer = outer_task(*task)) task = outer;
    }
    return task;
}

bool is_paused_by(const Task& task, const Task& other) noexcept {
    const auto is_others = [&other](const PauseState& pause) {
        return pause.any() && pause.set_by().id == other.id;
    };
    bool found = is_others(task.extras().pause);
    for (const OwnerState* owner = task.owner; owner != nullptr && owner->paused; owner = owner_above(*owner))
        found = found || is_others(owner->pause) ||
                (owner->enclosing != nullptr && is_others(owner->enclosing->extras().pause));
    return found;
}

WEFT_NOINLINE void check_holder_for(const Task& self, const CoroutineKey& holder) {
    if (self.core->id != holder.scheduler) return;
    if (self.id == holder.id)
        throw_usage_error("weft: a coroutine locked a Mutex that it already holds, which would never end.");
    constexpr const char* what =
        "waits for a Mutex whose holder it has paused, so it cannot go on until another ends that pause. "
        "Give it a lock of its own, or take this one before the pause.";
    const Task* script = calling_script();
    if (!self.extras().has_set_any && !script->extras().has_set_any) return;
    const Task* other = self.core->find(holder.id);
    if (other != nullptr && (is_paused_by(*other, self) || is_paused_by(*other, *script)))
        self.core->report_once_for_start(*script, what);
}

}  // namespace

WEFT_OPAQUE void check_holder(const CoroutineKey& holder) {
    const Task* self = raw_thread_state.running;
    if (self != nullptr && (self->id == holder.id || self->role != Role::Free || self->extras().has_set_any))
        check_holder_for(*self, holder);
}

void note_permit_taken(const void* address, std::uint64_t serial) noexcept {
    Task* script = calling_script();
    if (script == nullptr) return;
    TakenPermits& taken = script->edit_extras().permits;
    if (taken.size == 0) new (&taken.entries.value) decltype(taken.entries.value);
    auto& entries = taken.entries.value;
    for (TakenPermits::Entry& entry : std::span(entries.data(), taken.size)) {
        if (entry.semaphore == serial) return static_cast<void>(++entry.count);
    }
    if (taken.size == entries.size()) std::shift_left(entries.begin(), entries.begin() + taken.size--, 1);
    entries[taken.size++] = {address, serial, 1};
}

std::uint64_t note_permits_released(const void* address, std::ptrdiff_t count) noexcept {
    Task* script = calling_script();
    if (script == nullptr || script->extras().permits.size == 0) return 0;
    TakenPermits& taken = script->edit_extras().permits;
    auto& entries = taken.entries.value;
    for (std::uint8_t at = taken.size; at-- != 0;) {
        if (entries[at].address != address) continue;
        const std::uint64_t serial = entries[at].semaphore;
        if ((entries[at].count -= count) <= 0)
            std::shift_left(entries.begin() + at, entries.begin() + taken.size--, 1);
        return serial;
    }
    return 0;
}

}  // namespace weft::detail
