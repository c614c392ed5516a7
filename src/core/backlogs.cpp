#include "core/switching.hpp"

namespace weft::detail {
namespace {

// A destroyed signal's note lasts until each listener that has a backlog is through with it. This debt stands
// for one of those. It names no real scheduler, since the backlog's destructor always pays it.
constexpr destroyed_objects::Debt one_listener{~std::uint32_t{0}, 0, 1};

void give(Backlog& backlog, Task& listener) noexcept {
    listener.edit_extras().backlogs.push_back(backlog);
    listener.state.keep_backlog();
}

// The coroutine that `task` is a part of, if that is in the middle of the call that runs it.
Task* running_outer(const Task& task) noexcept {
    Task* outer = task.is(RunState::Nested) ? outer_task(task) : nullptr;
    return outer != nullptr && outer->is(RunState::Displaced) ? outer : nullptr;
}

}  // namespace

Backlog::~Backlog() {
    Link<InSource>::unlink();
    if (source_is_gone) destroyed_objects::repay(site_of_source(source), one_listener);
}

void Backlog::outlive_source() noexcept {
    source_is_gone = true;
    destroyed_objects::note_destroyed(site_of_source(source), one_listener);
}

Heap* heap_of(const Waker& waker) noexcept {
    const Registration* wait = OpenWait::registration_of(waker);
    return wait != nullptr ? wait->task->core->heap : current_heap();
}

void keep_backlog(std::unique_ptr<Backlog> backlog) noexcept {
    if (Task* listener = this_thread().running) give(*backlog.release(), *listener);
}

Backlog* take_backlog(const void* source, bool source_is_gone) noexcept {
    for (const Task* task = this_thread().running; task != nullptr; task = running_outer(*task)) {
        for (Backlog& backlog : task->extras().backlogs) {
            if (backlog.source != source || backlog.source_is_gone != source_is_gone) continue;
            backlog.Link<InListener>::unlink();
            return &backlog;
        }
    }
    return nullptr;
}

void drop_backlogs(Task& self) noexcept {
    self.state.drop_backlogs();
    if (self.extras().backlogs.empty()) return;
    const CallbackScope scope(*self.core);
    while (const Backlog* backlog = self.edit_extras().backlogs.pop_front()) delete backlog;
}

// A child that lost a race has heard the same values as the winner, and its caller must not get them twice.
void pass_backlogs_on(Task& self, Task* caller) noexcept {
    if (caller == nullptr) caller = running_outer(self);
    if (caller == nullptr || self.result->status != Status::Finished) return drop_backlogs(self);
    while (Backlog* backlog = self.edit_extras().backlogs.pop_front()) give(*backlog, *caller);
}

}  // namespace weft::detail
