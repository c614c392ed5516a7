#include <weft/detail/destroyed_objects.hpp>

#include <weft/detail/process.hpp>

#include <algorithm>
#include <map>
#include <vector>

namespace weft::detail::destroyed_objects {
namespace {

struct Note {
    std::vector<Debt> debts;
    bool is_replaced = false;
};

std::atomic<bool> has_notes{false};

// Has the notes to itself while it lives.
class Notes {
public:
    ~Notes() { has_notes.store(!all_.empty(), std::memory_order_relaxed); }

    Note* find(Site site) noexcept {
        const auto found = all_.find(key_of(site));
        return found != all_.end() ? &found->second : nullptr;
    }
    Note& add(Site site) { return all_[key_of(site)]; }
    void remove_if_paid(Site site) noexcept {
        if (const Note* note = find(site); note != nullptr && note->debts.empty()) all_.erase(key_of(site));
    }
    void forget(std::uint32_t scheduler) noexcept {
        for (auto& [key, note] : all_) {
            std::erase_if(note.debts, [scheduler](const Debt& debt) { return debt.scheduler == scheduler; });
        }
        std::erase_if(all_, [](const auto& entry) { return entry.second.debts.empty(); });
    }

private:
    using Key = std::pair<std::uintptr_t, Kind>;

    static Key key_of(Site site) noexcept {
        return {reinterpret_cast<std::uintptr_t>(site.address), site.kind};
    }
    static std::map<Key, Note>& instance() noexcept {
        static Immortal<std::map<Key, Note>> all;
        return all.value;
    }

    const std::lock_guard<std::mutex> lock_{process_mutex(Shared::Small)};
    std::map<Key, Note>& all_ = instance();
};

bool may_have_notes() noexcept { return has_notes.load(std::memory_order_relaxed); }

auto find_debt(Note& note, const Debt& of) noexcept {
    return std::ranges::find_if(note.debts, [&of](const Debt& debt) {
        return debt.scheduler == of.scheduler && debt.holder == of.holder;
    });
}

}  // namespace

void note_made(Site site) noexcept {
    if (!may_have_notes()) return;
    Notes notes;
    if (Note* note = notes.find(site)) note->is_replaced = true;
}

void note_destroyed(Site site, const Debt& debt) noexcept {
    const bool is_owed = debt.permits > 0 && debt.scheduler != 0;
    if (!is_owed && !may_have_notes()) return;
    Notes notes;
    if (Note* note = notes.find(site)) note->is_replaced = false;
    if (!is_owed) return;
    try {
        Note& note = notes.add(site);
        const auto known = find_debt(note, debt);
        known != note.debts.end() ? static_cast<void>(known->permits += debt.permits)
                                  : note.debts.push_back(debt);
    } catch (const std::bad_alloc&) {  // A destructor can do nothing more.
        notes.remove_if_paid(site);
    }
}

State state_of(Site site) noexcept {
    if (!may_have_notes()) return State::Live;
    Notes notes;
    const Note* note = notes.find(site);
    return note == nullptr ? State::Live : note->is_replaced ? State::Replaced : State::Gone;
}

bool repay(Site site, const Debt& payment) noexcept {
    Notes notes;
    Note* note = notes.find(site);
    if (note == nullptr) return false;
    auto debt = find_debt(*note, payment);
    if (debt == note->debts.end() && !note->is_replaced) debt = note->debts.begin();
    if (debt == note->debts.end()) return false;
    if ((debt->permits -= payment.permits) <= 0) note->debts.erase(debt);
    notes.remove_if_paid(site);
    return true;
}

void forget(std::uint32_t scheduler) noexcept {
    if (may_have_notes()) Notes().forget(scheduler);
}

}  // namespace weft::detail::destroyed_objects
