#include "core/waits.hpp"

namespace weft::detail {
namespace {

std::unique_lock<std::mutex> lock_registry() { return std::unique_lock(process_mutex(Shared::Schedulers)); }

List<Inbox>& registry() noexcept {
    static Immortal<List<Inbox>> instance;
    return instance.value;
}

}  // namespace

constinit std::atomic<std::uint64_t> Inbox::epoch_{1};

Inbox::Inbox(Core& core) : core_(core), woken_slots_(core.heap), woken_tickets_(core.heap) {
    const auto lock = lock_registry();
    registry().push_back(*this);
}

void Inbox::close() noexcept {
    std::vector<Letter> letters;
    {
        const auto lock = lock_registry();
        unlink();
        ++epoch_;
        letters.swap(letters_);
    }
    for (Letter& letter : letters) open(letter, true);
}

void Inbox::rehome(FunctionRef<void()> change) noexcept {
    const auto lock = lock_registry();
    change();
    ++epoch_;
}

const List<Inbox>& Inbox::all_unlocked() noexcept { return registry(); }

// The registry must be locked.
Inbox* Inbox::with_id(std::uint32_t id) noexcept {
    for (Inbox& inbox : registry()) {
        if (inbox.core_.id == id) return &inbox;
    }
    return nullptr;
}

Core* Inbox::find(std::uint32_t id, bool only_here) noexcept {
    ThreadState& thread = this_thread();
    Found& found = thread.last_found;
    if (found.is(id)) return found.core;
    const auto lock = lock_registry();
    Inbox* inbox = with_id(id);
    if (inbox == nullptr) return nullptr;
    if (inbox->core_.belongs_to(thread)) found = {epoch_, id, &inbox->core_};
    return !only_here || inbox->core_.home_thread() == thread.id ? &inbox->core_ : nullptr;
}

void Inbox::wake(std::uint32_t id, std::uint32_t slot, std::uint64_t ticket) noexcept {
    const std::uint32_t caller = this_thread().id;
    const auto lock = lock_registry();
    Inbox* inbox = with_id(id);
    if (inbox == nullptr) return;
    if (inbox->core_.home_thread() == caller) {
        if (Registration* wait = inbox->core_.waits.find(slot, ticket)) end_by_waker(*wait);
        return;
    }
    if (slot >= inbox->woken_tickets_.size()) return;
    // Only the newest ticket for a slot can still be live.
    std::uint64_t& newest = inbox->woken_tickets_[slot];
    if (newest == 0) inbox->woken_slots_.push_back(slot);
    newest = std::max(newest, ticket);
    inbox->has_mail_.store(true, std::memory_order_release);
}

bool Inbox::add_letter(std::uint32_t id, Letter& letter) {
    const auto lock = lock_registry();
    Inbox* inbox = with_id(id);
    if (inbox == nullptr) return false;
    inbox->letters_.push_back(std::move(letter));
    inbox->has_mail_.store(true, std::memory_order_release);
    return true;
}

bool Inbox::report(std::uint32_t id, const char* source, const std::exception_ptr& error) {
    Letter letter{nullptr, source, error};
    return add_letter(id, letter);
}

bool Inbox::send(std::uint32_t id, const std::function<void()>& function) {
    Letter letter{function, "a C++20 coroutine", nullptr, true};
    return add_letter(id, letter);
}

void Inbox::post(std::function<void()> function) {
    Letter letter{std::move(function)};  // If it cannot be sent, it is destroyed with the lock free.
    const auto lock = lock_registry();
    letters_.push_back(std::move(letter));
    has_mail_.store(true, std::memory_order_release);
}

void Inbox::reserve(std::size_t slots) {
    const auto lock = lock_registry();
    woken_slots_.reserve(slots);
    woken_tickets_.resize(std::max(slots, woken_tickets_.size()));
}

void Inbox::shrink(std::size_t slots) {
    const auto lock = lock_registry();
    if (!woken_slots_.empty() || slots >= woken_tickets_.size()) return;
    decltype(woken_slots_) fewer(woken_slots_.get_allocator());
    fewer.reserve(slots);
    woken_tickets_.resize(slots);
    woken_tickets_.shrink_to_fit();
    woken_slots_.swap(fewer);
}

void Inbox::deliver_mail() {
    std::vector<Letter> letters;
    {
        const auto lock = lock_registry();
        has_mail_.store(false, std::memory_order_relaxed);
        letters.swap(letters_);
        for (const std::uint32_t slot : woken_slots_) {
            Registration* wait = core_.waits.find(slot, std::exchange(woken_tickets_[slot], 0));
            if (wait != nullptr) end_by_waker(*wait);
        }
        woken_slots_.clear();
    }
    for (Letter& letter : letters) open(letter, core_.is_doomed());
}

void Inbox::open(Letter& letter, bool is_closing) noexcept {
    if (letter.error == nullptr && (letter.must_run || !is_closing))
        letter.error = thrown_by(letter.function);
    if (letter.error != nullptr) core_.report({letter.source}, letter.error);
}

}  // namespace weft::detail
