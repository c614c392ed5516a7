#pragma once

#include "save/record/record.hpp"

namespace weft::detail::save {

// A turn of a step, or a mark, that a loaded script has yet to come to.
struct Waypoint {
    Order order;
    Strand by;
    Script* script;
    Node* node;
    Entry* entry;  // null for a mark
    Mark mark;
};

// The saved way of the scripts that catch up together, and which coroutine follows which part of it. Of each
// step it has only the next turn, and only those inside steps that have been entered.
class Trail {
public:
    // Adds the entry's next turn, if it has one.
    void expect(Script& script, Node& node, Entry& entry);
    void expect_inside(Script& script, Node& node);

    // Null at the end. What belongs to a script that has been refused, or has left, is dropped.
    [[nodiscard]] const Waypoint* next(const Session& session) noexcept;
    void drop_next() noexcept;
    // For a step whose turn is next, or as early as the next.
    void drop_turn(const Entry& entry) noexcept;

    // Moves all of one script's to `other`, which is empty.
    void split_off(const Script& script, Trail& other);

    // A send is repeated before its mark comes up. take_send() uses one up, or gives false if there is none.
    void note_send(const Node& node, Strand strand) { ++followers_[key_of(node, strand)].sends; }
    bool take_send(const Node& node, Strand strand) noexcept;
    void note_start(const Node& node, Strand strand, Walker& walker);
    void note_end(const Node& node, Strand strand, Status status) noexcept;
    // Null if it has not been started, or has ended.
    [[nodiscard]] Walker* walker_of(const Node& node, Strand strand) const noexcept;
    // Running, if it has not been started.
    [[nodiscard]] Status status_of(const Node& node, Strand strand) const noexcept;
    // The winner of that coroutine's next saved race, if it has one.
    [[nodiscard]] std::optional<std::size_t> next_winner(const Node& node, Strand strand) const noexcept;
    // That coroutine's saved Waiter. Null if it has none, or has steps or marks after `order`.
    [[nodiscard]] const Waiter* waiter_after(const Node& node, Strand strand, Order order) const noexcept;

private:
    struct Follower {
        Walker* walker = nullptr;
        Status status = Status::Running;
        std::vector<std::uint32_t> winners;  // last first
        std::size_t sends = 0;
        const Waiter* waiter = nullptr;
        Order last = 0;  // if it has a waiter: the order of its last saved step or mark, or its children's
    };
    using Key = std::pair<std::uintptr_t, Strand>;

    static Key key_of(const Node& node, Strand strand) noexcept {
        return {reinterpret_cast<std::uintptr_t>(&node), strand};
    }
    void note_waiters(const Node& node);
    [[nodiscard]] const Follower* find(const Node& node, Strand strand) const noexcept;

    std::multimap<std::pair<Order, Order>, Waypoint> waypoints_;
    std::map<Key, Follower> followers_;
};

}  // namespace weft::detail::save
