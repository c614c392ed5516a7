#pragma once

#include <weft/detail/function_ref.hpp>
#include <weft/detail/lazy_iterator.hpp>
#include <weft/detail/permits.hpp>

#include <optional>
#include <utility>
#include <vector>

namespace weft {

/// What sending on a closed Channel throws.
class ChannelClosed : public UsageError {
public:
    using UsageError::UsageError;
};

template <std::copy_constructible T>
class Subscription;

namespace detail {

// The part of a Channel that does not depend on its items: the queues of its senders and its receivers.
class ChannelQueues {
public:
    // An item on its way in.
    struct Put {
        FunctionRef<void()> move_in;
    };

    // A wait for an item. A receiver that waits makes room for one, which is how a sender gets past a
    // capacity of 0. If it leaves with none, it takes that back.
    class Receiver {
    public:
        explicit Receiver(ChannelQueues& queues) noexcept : claim_(queues.items_), queues_(queues) {}
        ~Receiver() { take_room_back(); }

        [[nodiscard]] WEFT_ALWAYS_INLINE WaitEnd wait(SourceLocation where) {
            const std::optional<WaitEnd> end = make_room();
            return end ? *end : claim_.wait(where);
        }
        // Throws WaitAbandoned if the channel is gone.
        [[nodiscard]] bool has_item() const {
            if (claim_.orphaned()) claim_.check_abandoned();
            return claim_.granted();
        }
        // Once the first item has been taken out.
        void took_item() noexcept;
        void go_first() noexcept { claim_.jump_queue(); }
        // The index of the item that it has been granted, if it has.
        [[nodiscard]] std::optional<std::size_t> granted_item() const noexcept;
        [[nodiscard]] const void* channel() const noexcept { return &queues_; }
        void leave_item_to_step() noexcept { claim_.is_saved = true; }

        // Waitable, for a receiver that has other waits too. It takes the item of a sender that is waiting.
        bool ready();
        void park(Waker waker) noexcept;
        void withdraw() noexcept;
        void unpaused() noexcept { claim_.unpaused(); }
        [[nodiscard]] WaitDescription describe() const noexcept { return claim_.describe(); }

    private:
        // Gives how the wait has ended, if there is no need for one.
        std::optional<WaitEnd> make_room();
        void take_room_back() noexcept {
            if (std::exchange(has_made_room_, false) && !claim_.orphaned()) queues_.room_.add(-1);
        }

        Claim claim_;
        ChannelQueues& queues_;
        bool has_made_room_ = false;
    };

    // Tells a loop over the channel, whose body may wait, whether the channel is still there.
    class Reader : public Link<Reader> {
    public:
        Reader() noexcept = default;
        // Not inline, or g++ warns users that the channel keeps the address of a local.
        explicit Reader(ChannelQueues& queues) noexcept;
        Reader(const Reader& other) noexcept : Link() { *this = other; }
        Reader& operator=(const Reader& other) noexcept;
        ~Reader() { unlink(); }

        // Throws WaitAbandoned if the channel is gone.
        void check() const;
    };

    explicit ChannelQueues(std::size_t capacity) noexcept;
    ~ChannelQueues();

    [[nodiscard]] WEFT_ALWAYS_INLINE WaitEnd send(const Put& put, SourceLocation where) {
        if (send_at_once(put)) return WaitEnd::Ended;
        Sender sender(room_, put);
        return finish_send(sender, sender.wait(where));
    }
    bool try_send(const Put& put);
    void restore(const Put& put, bool even_if_closed = false);
    // For each item that has been granted: whether a saved script keeps it.
    [[nodiscard]] std::vector<bool> kept_by_steps() const;

    // For a Subscription, which a loop may refill for ever: its reads count towards the limit on waits that
    // are over at once.
    void count_reads_as_spins() noexcept { reads_are_spins_ = true; }

    void close() noexcept;
    [[nodiscard]] bool closed() const noexcept { return closed_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool has_unclaimed() const noexcept { return items_.count() > 0; }

private:
    // Every claim that waits for room is one of these.
    struct Sender : Claim {
        Sender(Permits& room, const Put& item) noexcept : Claim(room), put(item) {}

        const Put& put;
    };

    [[nodiscard]] bool is_drained() const noexcept { return closed_ && size_ == 0; }
    void add_item(const Put& put);
    void complete(Sender& sender);
    bool send_at_once(const Put& put);
    WaitEnd finish_send(Sender& sender, WaitEnd end);

    Permits items_;
    Permits room_;
    List<Reader> readers_;
    std::size_t size_ = 0;
    bool closed_ = false;
    bool reads_are_spins_ = false;
};

// Lets a save find the subscriptions that a coroutine has made.
struct Subscribed final : Holding {
    explicit Subscribed(const ChannelQueues& of) noexcept;
    static const Subscribed* from(const Holding& holding) noexcept;
    void on_given_up() noexcept override {}

    const ChannelQueues* queues;
    const void* handle = nullptr;  // where the Subscription is
};

}  // namespace detail

/// A queue between the coroutines of one thread. Room and items are granted first come, first served,
/// passing over paused ones. An item stays in the channel until `receive()` returns it, so a stop loses none.
/// Destroying the channel gives WaitAbandoned to its waiters, and to each loop over it.
///
/// It is a range: `for (auto& item : channel)` goes on until it is closed and empty.
template <std::move_constructible T>
class Channel {
    struct Cursor {
        WEFT_ALWAYS_INLINE void advance() {
            item.reset();
            reader.check();
            if (std::optional<T> next = channel->receive(where)) item.emplace(std::move(*next));
        }
        [[nodiscard]] bool done() const noexcept { return !item.has_value(); }
        T& value() {
            if (done()) detail::throw_no_value("weft: the channel is closed and empty, so there is no item.");
            return *item;
        }

        Channel* channel = nullptr;
        detail::ChannelQueues::Reader reader;
        SourceLocation where;
        std::optional<T> item;
    };

public:
    /// What a range-for uses.
    using Iterator = detail::LazyIterator<Cursor>;

    /// One wait for an item among other waits. See `first_of()`.
    class Receiver : public detail::ChannelQueues::Receiver {
    public:
        /// @cond
        using Item = T;
        explicit Receiver(Channel& channel) noexcept
            : detail::ChannelQueues::Receiver(channel.queues_), channel_(channel) {}
        std::optional<T> take() {
            if (!has_item()) return std::nullopt;
            std::optional<T> item(std::move(channel_.place(0)));
            channel_.place(0).reset();
            ++channel_.first_;
            took_item();
            return item;
        }
        // For saving a receiver that has been granted an item, and for loading one.
        void hand(T item) {
            go_first();
            channel_.queues_.restore({[&] { channel_.put(item); }}, true);
            if (!ready()) return;
            for (std::size_t at = channel_.size() - 1; at > granted_item().value_or(at); --at) {
                T later(std::move(*channel_.place(at)));
                channel_.place(at).emplace(std::move(*channel_.place(at - 1)));
                channel_.place(at - 1).emplace(std::move(later));
            }
        }
        void for_each_handed(const auto& visit) const {
            if (const std::optional<std::size_t> index = granted_item()) visit(*channel_.place(*index));
        }
        /// @endcond

    private:
        Channel& channel_;
    };

    /// Holds up to `capacity` items. With 0, a sender waits for a receiver. They are kept in `memory`, which
    /// must outlive it; null stands for `operator new`.
    explicit Channel(std::size_t capacity = 0, std::pmr::memory_resource* memory = nullptr) noexcept
        : ring_(memory), queues_(capacity) {}

    /// Waits for room, and adds `value`. If it throws, nothing was sent. Throws ChannelClosed if the channel
    /// is closed, or is closed meanwhile.
    WEFT_ALWAYS_INLINE void send(T value, SourceLocation where = SourceLocation::current()) {
        if (queues_.send({[&] { put(value); }}, where) == WaitEnd::Stopped) throw_stop();
    }
    /// Adds `value` if there is room now. Otherwise, or if the channel is closed, returns false.
    [[nodiscard]] bool try_send(T value) {
        return queues_.try_send({[&] { put(value); }});
    }

    /// Waits for an item. Gives nothing once the channel is closed and empty.
    WEFT_ALWAYS_INLINE std::optional<T> receive(SourceLocation where = SourceLocation::current()) {
        if (Receiver receiver(*this); receiver.wait(where) != WaitEnd::Stopped) return receiver.take();
        throw_stop();
    }
    /// Gives an item if one is there now, or a sender is waiting with one.
    [[nodiscard]] std::optional<T> try_receive() {
        Receiver receiver(*this);
        return receiver.ready() ? receiver.take() : std::nullopt;
    }

    /// Refuses further items. Those in the channel can still be received.
    void close() noexcept { queues_.close(); }
    /// Whether it has been closed.
    [[nodiscard]] bool is_closed() const noexcept { return queues_.closed(); }
    /// How many items it holds.
    [[nodiscard]] std::size_t size() const noexcept { return queues_.size(); }

    /// Copies of its items, oldest first, for a saved game. One that has been handed to a `step()` is left
    /// out, since that script saves it.
    [[nodiscard]] std::vector<T> items() const {
        const std::vector<bool> kept = queues_.kept_by_steps();
        std::vector<T> copies;
        for (std::size_t index = 0; index != size(); ++index) {
            if (index >= kept.size() || !kept[index]) copies.push_back(*ring_[(first_ + index) & mask_]);
        }
        return copies;
    }
    /// Adds an item that was saved, whatever its capacity. Throws ChannelClosed if it is closed.
    void restore(T value) {
        queues_.restore({[&] { put(value); }});
    }

    /// Receives each item in turn.
    [[nodiscard]] Iterator begin(SourceLocation where = SourceLocation::current()) noexcept {
        return Iterator({this, detail::ChannelQueues::Reader(queues_), where, {}});
    }
    /// Reached once it is closed and empty.
    [[nodiscard]] detail::EndOfRange end() const noexcept { return {}; }
    /// See `first_of()`.
    [[nodiscard]] Receiver as_receiver() noexcept { return Receiver(*this); }

private:
    template <std::copy_constructible>
    friend class Subscription;

    using Ring = detail::Vector<std::optional<T>, std::pmr::memory_resource>;

    std::optional<T>& place(std::size_t index) { return ring_[(first_ + index) & mask_]; }

    void put(T& value) {
        if (size() == mask_ + 1) grow();
        place(size()).emplace(std::move(value));
    }

    void grow() {
        Ring larger(ring_.empty() ? 4 : 2 * ring_.size(), ring_.get_allocator());
        for (std::size_t index = 0; index < size(); ++index) larger[index].emplace(std::move(*place(index)));
        ring_.swap(larger);
        mask_ = ring_.size() - 1;
        first_ = 0;
    }

    Ring ring_;  // Its size is a power of two.
    std::size_t mask_ = ~std::size_t{0};
    std::size_t first_ = 0;
    detail::ChannelQueues queues_;
};

}  // namespace weft
