#include "scheduling/host/observers.hpp"

#include "scheduling/task/access.hpp"

namespace weft::detail {

void Observers::set_watched(bool watched) noexcept {
    set_.is_watched = watched || sanitizers::active();
    for (Task& task : set_.tasks) task.state.set_watched(set_.is_watched);
}

std::uint64_t Observers::add(Observer& observer) {
    if (!telling_) std::erase_if(entries_, [](const Entry& entry) { return entry.observer == nullptr; });
    entries_.push_back({&observer, ++last_key_, nullptr, observer.watches_coroutines()});
    ++count_;
    if (entries_.back().watches && watchers_++ == 0) set_watched(true);
    return last_key_;
}

void Observers::remove(std::uint64_t key) noexcept {
    for (Entry& entry : entries_) {
        if (entry.key != key || std::exchange(entry.observer, nullptr) == nullptr) continue;
        --count_;
        if (entry.watches && --watchers_ == 0) set_watched(false);
    }
}

void Observers::tell(Task& task, Moment moment) noexcept {
    if (watchers_ == 0 || telling_) return;
    Coroutine<> handle;
    Access::attach_plainly(handle, *task.result);
    const bool could_wait = !task.is(RunState::CannotWait);
    if (could_wait) task.state.forbid_waits();
    for_each([&](Entry& entry) {
        if (!entry.watches) return;
        Observer& observer = *entry.observer;
        const bool begins = moment == Moment::Resume || moment == Moment::Back;
        const bool ends = moment == Moment::Suspend || moment == Moment::Displaced;
        if ((begins && entry.resumed != nullptr) || (ends && entry.resumed != &task)) return;
        if (begins || ends) entry.resumed = begins ? &task : nullptr;
        switch (moment) {
            case Moment::Start: return observer.on_start(handle);
            case Moment::Resume: return observer.on_resume(handle);
            case Moment::Suspend: return observer.on_suspend(handle);
            case Moment::Displaced: return observer.on_detour(handle);
            case Moment::Back: return observer.on_detour_end(handle);
            case Moment::End: return observer.on_end(handle);
        }
    });
    if (could_wait) task.state.allow_waits();
}

}  // namespace weft::detail
