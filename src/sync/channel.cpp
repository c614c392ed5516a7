#include <weft/detail/escort.hpp>
#include <weft/signal.hpp>

#include <algorithm>
#include <limits>

namespace weft::detail {
namespace {

constexpr std::size_t most_room = std::numeric_limits<std::ptrdiff_t>::max() / 2;

[[noreturn]] void refuse_closed() { throw ChannelClosed("weft: an item was sent on a closed Channel."); }

}  // namespace

ChannelQueues::ChannelQueues(std::size_t capacity) noexcept
    : items_(0, "a Channel (to receive)", Permits::Of::Items),
      room_(static_cast<std::ptrdiff_t>(std::min(capacity, most_room)), "a Channel (to send)",
            Permits::Of::Room) {}

ChannelQueues::~ChannelQueues() {
    while (readers_.pop_front() != nullptr) {
    }
}

WEFT_NOINLINE ChannelQueues::Reader::Reader(ChannelQueues& queues) noexcept {
    queues.readers_.push_back(*this);
}

WEFT_NOINLINE ChannelQueues::Reader& ChannelQueues::Reader::operator=(const Reader& other) noexcept {
    if (this == &other) return *this;
    unlink();
    if (other.linked()) List<Reader>::insert(*this, const_cast<Reader&>(other));
    return *this;
}

void ChannelQueues::Reader::check() const {
    if (!linked()) std::rethrow_exception(abandoned_error("a Channel"));
}

// The caller has taken room for it. If the move throws, that passes on.
WEFT_ALWAYS_INLINE void ChannelQueues::add_item(const Put& put) {
    try {
        put.move_in();
    } catch (...) {
        room_.add(1);
        throw;
    }
    ++size_;
    items_.add(1);
}

// Takes the item of one that is waiting.
void ChannelQueues::complete(Sender& sender) {
    sender.put.move_in();
    sender.complete();
    ++size_;
    items_.add(1);
}

bool ChannelQueues::send_at_once(const Put& put) {
    if (closed_) refuse_closed();
    note_progress();
    if (Escort* escort = this_escort()) escort->on_send(this, false);
    if (is_stopping() || !room_.try_take()) return false;
    add_item(put);
    return true;
}

WaitEnd ChannelQueues::finish_send(Sender& sender, WaitEnd end) {
    if (sender.completed()) return WaitEnd::Ended;
    if (end == WaitEnd::Stopped) return end;
    if (sender.orphaned() || closed_) refuse_closed();
    sender.take_on_credit();  // Over capacity rather than lost, if the wait was cut short.
    sender.keep();
    add_item(sender.put);
    return end;
}

bool ChannelQueues::try_send(const Put& put) {
    if (closed_ || !room_.try_take()) return false;
    add_item(put);
    if (Escort* escort = this_escort()) escort->on_send(this, reads_are_spins_);
    return true;
}

void ChannelQueues::restore(const Put& put, bool even_if_closed) {
    if (closed_ && !even_if_closed) refuse_closed();
    room_.add(-1);
    add_item(put);
}

std::vector<bool> ChannelQueues::kept_by_steps() const {
    std::vector<bool> kept;
    for (const Claim& claim : items_.served()) {
        if (claim.granted()) kept.push_back(claim.is_saved);
    }
    return kept;
}

std::optional<std::size_t> ChannelQueues::Receiver::granted_item() const noexcept {
    if (claim_.orphaned() || !claim_.granted()) return std::nullopt;
    std::size_t index = 0;
    for (const Claim& claim : queues_.items_.served()) {
        if (&claim == &claim_) break;
        index += claim.granted() ? 1 : 0;
    }
    return index;
}

void ChannelQueues::close() noexcept {
    closed_ = true;
    room_.dismiss_waiters();
    if (size_ == 0) items_.dismiss_waiters();
}

std::optional<WaitEnd> ChannelQueues::Receiver::make_room() {
    if (queues_.is_drained())
        return in_coroutine() ? suspend_unless_stopped(nullptr, 0, 0).end : WaitEnd::Ended;
    has_made_room_ = true;
    queues_.room_.add(1);
    return !is_stopping() && !queues_.reads_are_spins_ && claim_.ready() ? std::optional(WaitEnd::Ended)
                                                                         : std::nullopt;
}

bool ChannelQueues::Receiver::ready() {
    if (claim_.ready() || queues_.is_drained()) return true;
    Claim* waiting = queues_.room_.next_waiter();
    if (waiting == nullptr) return false;
    queues_.complete(static_cast<Sender&>(*waiting));
    return claim_.ready();
}

void ChannelQueues::Receiver::park(Waker waker) noexcept {
    claim_.park(waker);
    has_made_room_ = true;
    queues_.room_.add(1);
}

void ChannelQueues::Receiver::withdraw() noexcept {
    claim_.withdraw();
    take_room_back();
}

void ChannelQueues::Receiver::took_item() noexcept {
    claim_.keep();
    if (!queues_.reads_are_spins_) note_progress();
    if (!std::exchange(has_made_room_, false)) queues_.room_.add(1);
    --queues_.size_;
    if (queues_.is_drained()) queues_.items_.dismiss_waiters();
}

namespace {
char subscription_kind;
}  // namespace

Subscribed::Subscribed(const ChannelQueues& of) noexcept : Holding(&subscription_kind), queues(&of) {
    attach();
}

const Subscribed* Subscribed::from(const Holding& holding) noexcept {
    return holding.kind_ == &subscription_kind ? static_cast<const Subscribed*>(&holding) : nullptr;
}

std::size_t checked_capacity(std::size_t capacity) {
    if (capacity == 0) throw std::invalid_argument("weft: a Subscription needs a capacity of at least 1.");
    return capacity;
}

void report_too_many_unread(ErrorSink listener) noexcept {
    const std::exception_ptr error = thrown_by([] {
        throw LimitError(
            "weft: a listener of a Signal has 1000000 values unread, and further ones are dropped. Read "
            "them, destroy the Subscription, or keep only the latest with subscribe(capacity).");
    });
    (listener ? listener : ErrorSink::current()).report("a Signal", error);
}

}  // namespace weft::detail
