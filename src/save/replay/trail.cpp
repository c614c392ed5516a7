#include "save/replay/trail.hpp"

#include "save/record/strand.hpp"

namespace weft::detail::save {
namespace {

// A script that had been stopped goes after the others, which may have taken its locks since.
std::pair<Order, Order> place_of(const Script& script, Order order) noexcept {
    return {script.was_running ? std::max(order, script.resumed) : ~Order{0}, order};
}

}  // namespace

void Trail::expect(Script& script, Node& node, Entry& entry) {
    const std::optional<Entry::Turn> turn = entry.next();
    if (!turn) return;
    waypoints_.emplace(place_of(script, turn->order),
                       Waypoint{turn->order, turn->by, &script, &node, &entry, {}});
    ++script.awaited_steps;
}

void Trail::note_waiters(const Node& node) {
    for (const Waiter& waiter : node.waiters) followers_[key_of(node, waiter.by)].waiter = &waiter;
    const auto note = [&](Order order, Strand by) {
        for (bool goes_on = true; goes_on; goes_on = std::exchange(by, starter_of(by)) != 0) {
            const auto found = followers_.find(key_of(node, by));
            if (found != followers_.end()) found->second.last = std::max(found->second.last, order);
        }
    };
    for (const Mark& mark : node.marks)
        note(mark.order,
             mark.kind == Mark::Kind::Race || mark.kind == Mark::Kind::Sent ? mark.by : starter_of(mark.by));
    for (const Entry::Pointer& entry : node.entries) {
        for (const Turns& turns : entry->turns) note(turns.order_of(turns.count - 1), turns.by);
        if (entry->open != nullptr) note(entry->open->began, entry->open->by);
    }
}

void Trail::expect_inside(Script& script, Node& node) {
    if (!node.waiters.empty()) note_waiters(node);
    for (const Entry::Pointer& entry : node.entries) expect(script, node, *entry);
    for (auto mark = node.marks.rbegin(); mark != node.marks.rend(); ++mark) {
        waypoints_.emplace(place_of(script, mark->order),
                           Waypoint{mark->order, mark->by, &script, &node, nullptr, *mark});
        if (mark->kind == Mark::Kind::Race)
            followers_[key_of(node, mark->by)].winners.push_back(mark->winner);
    }
}

const Waypoint* Trail::next(const Session& session) noexcept {
    while (!waypoints_.empty()) {
        const Waypoint& waypoint = waypoints_.begin()->second;
        if (waypoint.script->session == &session && waypoint.script->refusal.empty()) return &waypoint;
        waypoints_.erase(waypoints_.begin());
    }
    return nullptr;
}

void Trail::drop_next() noexcept {
    const Waypoint& waypoint = waypoints_.begin()->second;
    if (waypoint.entry == nullptr && waypoint.mark.kind == Mark::Kind::Race)
        followers_.find(key_of(*waypoint.node, waypoint.by))->second.winners.pop_back();
    waypoints_.erase(waypoints_.begin());
}

void Trail::drop_turn(const Entry& entry) noexcept {
    auto at = waypoints_.begin();
    while (at->second.entry != &entry) ++at;
    --at->second.script->awaited_steps;
    waypoints_.erase(at);
}

void Trail::split_off(const Script& script, Trail& other) {
    other.followers_ = followers_;
    for (auto next = waypoints_.begin(); next != waypoints_.end();) {
        const auto waypoint = next++;
        if (waypoint->second.script == &script)
            other.waypoints_.insert(other.waypoints_.end(), waypoints_.extract(waypoint));
    }
}

bool Trail::take_send(const Node& node, Strand strand) noexcept {
    const auto found = followers_.find(key_of(node, strand));
    return found != followers_.end() && found->second.sends != 0 && found->second.sends-- != 0;
}

void Trail::note_start(const Node& node, Strand strand, Walker& walker) {
    Follower& follower = followers_[key_of(node, strand)];
    follower.walker = &walker;
    follower.status = Status::Running;
}

void Trail::note_end(const Node& node, Strand strand, Status status) noexcept {
    const auto found = followers_.find(key_of(node, strand));
    if (found == followers_.end()) return;
    found->second.walker = nullptr;
    found->second.status = status;
}

const Trail::Follower* Trail::find(const Node& node, Strand strand) const noexcept {
    const auto found = followers_.find(key_of(node, strand));
    return found != followers_.end() ? &found->second : nullptr;
}

Walker* Trail::walker_of(const Node& node, Strand strand) const noexcept {
    if (strand == 0) return node.runner;
    const Follower* follower = find(node, strand);
    return follower != nullptr ? follower->walker : nullptr;
}

Status Trail::status_of(const Node& node, Strand strand) const noexcept {
    const Follower* follower = find(node, strand);
    return follower != nullptr ? follower->status : Status::Running;
}

std::optional<std::size_t> Trail::next_winner(const Node& node, Strand strand) const noexcept {
    const Follower* follower = find(node, strand);
    if (follower == nullptr || follower->winners.empty()) return std::nullopt;
    return follower->winners.back();
}

const Waiter* Trail::waiter_after(const Node& node, Strand strand, Order order) const noexcept {
    const Follower* follower = find(node, strand);
    return follower != nullptr && follower->last <= order ? follower->waiter : nullptr;
}

}  // namespace weft::detail::save
