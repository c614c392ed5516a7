#include "scheduling/inbox.hpp"

#include <weft/base/immortal.hpp>
#include "scheduling/core.hpp"
#include "scheduling/waiting.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

struct Registry {
    std::mutex mutex;
    List<Inbox> inboxes;
};

Registry& registry() {
    static Immortal<Registry> instance;
    return instance.value;
}

std::atomic<std::uint64_t> epoch{0};

// The scheduler that this thread last found to be its own, which holds until the epoch moves on. With it,
// engine code that sets events between frames takes no lock.
struct Found {
    std::uint64_t epoch = 0;
    std::uint32_t id = 0;
    Core* core = nullptr;
};
constinit thread_local Found last_found;

}  // namespace

Inbox::Inbox(Core& core) : core_(core) {
    const std::scoped_lock lock(registry().mutex);
    registry().inboxes.push_back(*this);
}

Inbox::~Inbox() { close(); }

void Inbox::close() noexcept {
    std::vector<Letter> letters;
    {
        const std::scoped_lock lock(registry().mutex);
        const std::scoped_lock mail_lock(mutex_);
        unlink();
        forget_homes();
        letters.swap(letters_);
    }
    for (const Letter& letter : letters) {
        if (letter.error != nullptr) core_.report(letter.source, letter.error);
    }
}

void Inbox::forget_homes() noexcept { epoch.fetch_add(1, std::memory_order_relaxed); }

const List<Inbox>& Inbox::all_unlocked() noexcept { return registry().inboxes; }

// The registry must be locked.
Inbox* Inbox::with_id(std::uint32_t id) noexcept {
    for (Inbox& inbox : registry().inboxes) {
        if (inbox.core_.id == id) return &inbox;
    }
    return nullptr;
}

Core* Inbox::find(std::uint32_t id, std::uint32_t thread) noexcept {
    if (last_found.id == id && last_found.epoch == epoch.load(std::memory_order_relaxed))
        return last_found.core;
    const std::scoped_lock lock(registry().mutex);
    Inbox* inbox = with_id(id);
    if (inbox == nullptr) return nullptr;
    if (inbox->core_.belongs_here()) last_found = {epoch.load(std::memory_order_relaxed), id, &inbox->core_};
    return thread == 0 || inbox->core_.home_thread() == thread ? &inbox->core_ : nullptr;
}

void Inbox::wake(std::uint32_t id, std::uint32_t slot, std::uint64_t ticket) noexcept {
    const std::scoped_lock lock(registry().mutex);
    Inbox* inbox = with_id(id);
    if (inbox == nullptr) return;
    const std::scoped_lock mail_lock(inbox->mutex_);
    // Only the newest ticket for a slot can still be live.
    std::uint64_t& newest = inbox->woken_tickets_[slot];
    if (newest == 0) inbox->woken_slots_.push_back(slot);
    newest = std::max(newest, ticket);
    inbox->has_mail_.store(true, std::memory_order_release);
}

bool Inbox::report(std::uint32_t id, const char* source, const std::exception_ptr& error) {
    const std::scoped_lock lock(registry().mutex);
    Inbox* inbox = with_id(id);
    if (inbox != nullptr) inbox->send({nullptr, source, error});
    return inbox != nullptr;
}

void Inbox::post(std::function<void()> function) { send({std::move(function)}); }

void Inbox::send(Letter letter) {
    const std::scoped_lock lock(mutex_);
    letters_.push_back(std::move(letter));
    has_mail_.store(true, std::memory_order_release);
}

void Inbox::reserve(std::size_t slots) {
    const std::scoped_lock lock(mutex_);
    woken_slots_.reserve(slots);
    woken_tickets_.resize(std::max(slots, woken_tickets_.size()));
}

void Inbox::deliver_mail() {
    std::vector<Letter> letters;
    {
        const std::scoped_lock lock(mutex_);
        has_mail_.store(false, std::memory_order_relaxed);
        letters.swap(letters_);
        for (const std::uint32_t slot : woken_slots_) {
            Registration* wait = core_.waits.find(slot, std::exchange(woken_tickets_[slot], 0));
            if (wait != nullptr) end_by_waker(*wait);
        }
        woken_slots_.clear();
    }
    for (Letter& letter : letters) {
        try {
            if (letter.error == nullptr && !core_.is_doomed()) letter.function();
        } catch (...) {
            letter.error = std::current_exception();
        }
        if (letter.error != nullptr) core_.report(letter.source, letter.error);
    }
}

}  // namespace weft::detail
