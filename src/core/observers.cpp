#include "core/core.hpp"

namespace weft {
namespace detail {

void Observers::set_watched(bool watched) noexcept {
    watch_tasks = watched || sanitizers::active();
    seen_running = nullptr;
    for (Task& task : core_.tasks) task.state.set_watched(watch_tasks);
}

std::uint64_t Observers::add(Observer& observer) {
    const bool watches = observer.watches_coroutines();
    entries_.add({{++last_key_, &observer}, watches});
    if (watches && watchers_++ == 0) set_watched(true);
    return last_key_;
}

void Observers::remove(std::uint64_t key) noexcept {
    const Entry* entry = entries_.find(key);
    if (entry != nullptr && entry->watches && --watchers_ == 0) set_watched(false);
    entries_.remove(key);
}

// An observer does not hear of what it causes itself, so its calls never nest. The others do.
template <class Call>
void Observers::for_each(Call call) noexcept {
    entries_.for_each([&](Entry& entry) {
        if (std::exchange(entry.is_being_told, true)) return;
        const std::uint64_t key = entry.key;
        try {
            call(entry);
        } catch (...) {
            core_.report({"an observer"}, std::current_exception());
        }
        // The call may have moved the entry, or removed it.
        if (Entry* same = entries_.find(key)) same->is_being_told = false;
    });
}

void Observers::tell_each(FunctionRef<void(Observer&)> call) noexcept {
    for_each([call](const Entry& entry) { call(*entry.item); });
}

void Observers::tell(Task& task, Happening what) noexcept {
    if (watchers_ == 0) return;
    const bool begins = what == Happening::Resume || what == Happening::DetourEnd;
    const bool ends = what == Happening::Suspend || what == Happening::Detour;
    if (begins || ends) seen_running = begins ? &task : nullptr;
    const Coroutine<> handle = task.result->handle();
    const bool could_wait = !task.is(RunState::CannotWait);
    if (could_wait) task.state.forbid_waits();
    // In the order of Happening.
    static constexpr std::array calls{&Observer::on_start,  &Observer::on_resume,     &Observer::on_suspend,
                                      &Observer::on_detour, &Observer::on_detour_end, &Observer::on_end};
    for_each([&](Entry& entry) {
        if (!entry.watches) return;
        if (begins) {
            if (entry.resumed != nullptr) return;
            entry.resumed = &task;
        } else if (ends) {
            if (entry.resumed != &task) return;
            entry.resumed = nullptr;
        }
        (entry.item->*calls[static_cast<std::size_t>(what)])(handle);
    });
    if (could_wait) task.state.allow_waits();
}

}  // namespace detail

void ObserverGuard::release() noexcept {
    if (scheduler_ == 0) return;
    if (detail::Core* core = detail::Inbox::find(std::exchange(scheduler_, 0))) core->observers.remove(key_);
}

}  // namespace weft
