#pragma once

#include "core/alarms.hpp"

namespace weft::detail {

// The predicates, or the tweens, that are asked in each frame, in the order in which their waits were made.
// Asking one reads only this array: the waiter's stack is a page of its own, and touching that would cost
// many times more than most of them do.
template <class Entry>
class PollList {
public:
    using State = PollState;

    explicit PollList(WaitTable& table) noexcept
        : polls_(table.heap()), added_(table.heap()), larger_(table.heap()), table_(&table) {}

    // A poll is awake unless it is gone, or asleep for a pause.
    [[nodiscard]] bool any_awake() const noexcept { return awake_ != 0; }
    [[nodiscard]] std::size_t awake() const noexcept { return awake_; }

    Entry& poll_of(const Registration& wait) noexcept;
    Entry& add(const Registration& wait);
    void remove(const Registration& wait) noexcept;
    void disturb(const Registration& wait) noexcept;
    void put_to_sleep(Entry& poll) noexcept;
    // A poll that is already due stays awake, in case the pause ends before it is asked.
    void pause(const Registration& wait) noexcept;
    void wake_up(const Registration& wait) noexcept;
    // Moves it here from another list.
    void take(PollList& from, const Registration& wait);

    void begin_frame() noexcept {
        ++round_;
        asked_up_to_ = 0;
    }
    [[nodiscard]] bool is_due(const Entry& poll) const noexcept {
        return static_cast<std::int32_t>(round_ - poll.first_round) >= 0;
    }
    // Whether its turn in this frame is still to come.
    [[nodiscard]] bool is_to_be_asked(const Registration& wait) noexcept {
        const Entry& poll = poll_of(wait);
        return (poll.state != State::New || is_due(poll)) && poll.ticket > asked_up_to();
    }

    // The polls do not move between these two calls, whatever is added or removed.
    std::span<Entry> begin_asking() noexcept;
    void end_asking() noexcept {
        asked_up_to_ = asked_up_to();
        last_asked = nullptr;
        being_asked_ = false;
    }

    void shrink() noexcept;

    Entry* last_asked = nullptr;  // Set only between begin_asking() and end_asking().

private:
    // Places from this one on are in `added_`.
    static constexpr std::uint32_t first_added = std::uint32_t{1} << 31;

    void tidy() noexcept;
    // The ticket of the last that was asked in this frame.
    [[nodiscard]] std::uint64_t asked_up_to() const noexcept {
        return last_asked != nullptr ? last_asked->ticket : asked_up_to_;
    }

    Vector<Entry> polls_;
    Vector<Entry> added_;   // those that came while polls_ was being asked
    Vector<Entry> larger_;  // room for both, if polls_ has none
    WaitTable* table_;
    std::size_t awake_ = 0;
    std::size_t gone_ = 0;
    std::uint32_t round_ = 0;
    bool being_asked_ = false;
    bool in_order_ = true;
    std::uint64_t newest_ticket_ = 0;
    std::uint64_t asked_up_to_ = 0;
};

extern template class PollList<Poll>;
extern template class PollList<TweenPoll>;

}  // namespace weft::detail
