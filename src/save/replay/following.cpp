// How a Session brings a coroutine to what the trail has next.

#include "save/record/strand.hpp"
#include "save/replay/refusal.hpp"
#include "save/replay/session.hpp"

namespace weft::detail::save {
namespace {

using Verdict = Hold::Verdict;

constexpr std::size_t most_passes = 10'000;
constexpr std::size_t longest_chain = 1'000'000;  // of waits for each other. A longer one is a cycle.

bool is_saved_later(const Hold& hold) noexcept { return hold.entry != nullptr && hold.entry->next(); }

// Whether it is held at the next turn, or at one of equal order. Steps added by one patch can share an order.
bool asks_for(const Walker* walker, const Waypoint& next) noexcept {
    const Hold* hold = walker != nullptr ? walker->held : nullptr;
    if (hold == nullptr || !hold->linked() || !is_saved_later(*hold)) return false;
    return hold->entry == next.entry ||
           (walker->place.node.get() == next.node && hold->entry->next()->order <= next.order);
}

// A patch may have moved the step to another coroutine.
Walker* any_that_asks_for(const Waypoint& next) noexcept {
    const auto asks = [&](const Walker* walker) {
        return asks_for(walker, next) && walker->held->entry == next.entry;
    };
    if (asks(next.node->runner)) return next.node->runner;
    for (Walker& child : next.node->children) {
        if (asks(&child)) return &child;
    }
    return nullptr;
}

bool has_saved_step(const Walker& walker, const Node& node) noexcept {
    return walker.place.node.get() != &node || (walker.held != nullptr && is_saved_later(*walker.held));
}

bool is_shared(const Entry& entry, Strand by) noexcept {
    return (entry.open != nullptr && entry.open->by != by) ||
           (!entry.turns.empty() && (entry.turns.front().by != by || entry.turns.back().by != by));
}

}  // namespace

bool Session::is_next(const Walker& walker, const Entry& entry) noexcept {
    const Waypoint* next = trail.next(*this);
    return next != nullptr && next->entry == &entry && next->by == walker.place.strand &&
           pass_of(next->order) == pass_;
}

bool Session::takes_next_race(const Walker& walker) noexcept {
    const Waypoint* next = trail.next(*this);
    if (next == nullptr || next->entry != nullptr || next->mark.kind != Mark::Kind::Race ||
        next->node != walker.place.node.get() || next->by != walker.place.strand ||
        pass_of(next->order) != pass_) {
        return false;
    }
    last_met_ = next->order;
    trail.drop_next();
    passes_ = resumes_ = 0;
    return true;
}

void Session::note_met(Script& script, const Entry& entry, Order order) noexcept {
    trail.drop_turn(entry);
    script.came_instead.clear();
    last_met_ = order;
    passes_ = resumes_ = 0;
}

// Before it refuses, it runs the coroutines that it has held back, since the script may be waiting for them.
Walker* Session::refuse(const Waypoint& next, std::string_view instead) {
    while (Walker* spared = spared_.pop_front()) {
        if (standing_of(spared->coroutine).is_woken) return spared;
    }
    queued_.empty() ? loading_fails(*next.script, went_otherwise(next, instead))
                    : queued_.first()->stop_queueing();
    return nullptr;
}

// The coroutine that the waypoint belongs to or, if that has not been started yet, its nearest ancestor that
// has.
Walker* Session::nearest_walker(const Waypoint& next) const noexcept {
    for (Strand strand = next.by;; strand = starter_of(strand)) {
        Walker* walker = trail.walker_of(*next.node, strand);
        if (walker != nullptr || strand == 0 || trail.status_of(*next.node, strand) != Status::Running)
            return walker;
    }
}

// A patch that adds or removes a start gives later children other strands. One that meets a step of another
// strand takes that over, and with it the marks and the waiter.
Walker* Session::meet_in_place(Walker& walker, const Waypoint& next) {
    const Strand strand = walker.place.strand;
    for (Strand now = strand, then = next.by; now != 0 && then != 0;
         now = starter_of(now), then = starter_of(then)) {
        const bool is_in_race = trail.next_winner(*next.node, starter_of(starter_of(then))).has_value();
        if (is_in_race && starter_of(then) != 0 && last_number_of(now) != last_number_of(then))
            return loading_fails(*next.script, children_have_changed(*next.script)), nullptr;
    }
    Walker* namesake = trail.walker_of(*next.node, next.by);
    if (strand != 0 && next.by != 0 && (namesake == nullptr || namesake->place.node.get() == next.node)) {
        trail.note_end(*next.node, strand, Status::Running);
        if (namesake != nullptr) namesake->take_strand(strand);
        walker.take_strand(next.by);
    }
    return release(*walker.held, Verdict::Meet);
}

Walker* Session::follow_step(const Waypoint& next) {
    Walker* own = trail.walker_of(*next.node, next.by);
    if (asks_for(own, next)) return release(*own->held, Verdict::Meet);
    if (Walker* walker = take_woken()) return walker;
    Walker* other = any_that_asks_for(next);
    if (other != nullptr && !is_shared(*next.entry, next.by)) return meet_in_place(*other, next);

    Walker* nearest = nearest_walker(next);
    if (nearest == nullptr) nearest = next.node->runner;
    Walker* to_run = nullptr;
    const std::string obstacle =
        nearest != nullptr ? pass(*nearest, next, to_run) : "left the step that it is in";
    if (obstacle.empty()) return to_run;
    if (other != nullptr) return meet_in_place(*other, next);
    return refuse(next, obstacle);
}

// A mark that the script has passed or cannot reach is usually dropped: a patch may have removed its cause.
Walker* Session::follow_mark(const Waypoint& next) {
    Walker* own = trail.walker_of(*next.node, next.by);
    if (next.mark.kind == Mark::Kind::Sent && trail.take_send(*next.node, next.by))
        return drop_mark(next), nullptr;
    if (own != nullptr && (next.mark.kind == Mark::Kind::Stopped || next.mark.kind == Mark::Kind::Ended)) {
        own->check_identity(next.mark);
        if (!next.script->refusal.empty()) return nullptr;
    }
    if (own != nullptr && own->held != nullptr && own->held->what == Hold::For::Race && takes_next_race(*own))
        return release(*own->held, Verdict::Meet);
    // Stop it before running the woken, since the next mark may stop one of those.
    if (own != nullptr && next.mark.kind == Mark::Kind::Stopped && !has_saved_step(*own, *next.node)) {
        trail.drop_next();
        Coroutine<>(own->coroutine).stop();
        return nullptr;
    }
    if (Walker* walker = take_woken()) return walker;

    Walker* nearest = nearest_walker(next);
    if (nearest == nullptr || has_saved_step(*nearest, *next.node)) return drop_mark(next), nullptr;
    Walker* to_run = nullptr;
    const std::string obstacle = pass(*nearest, next, to_run);
    if (obstacle.empty()) return to_run;
    if (next.mark.kind == Mark::Kind::Race && own != nullptr && own->is_in_saved_race)
        return refuse(next, obstacle);
    return drop_mark(next), nullptr;
}

void Session::drop_mark(const Waypoint& next) {
    Script& script = *next.script;
    if (next.mark.kind == Mark::Kind::Race) note_race_mismatch(script, &Script::has_dropped_a_race);
    // The stopped child may now have another strand, after a patch. If any child could be it, refuse.
    if (next.mark.kind == Mark::Kind::Stopped && trail.status_of(*next.node, next.by) != Status::Stopped) {
        for (const Walker& child : next.node->children) {
            if (!child.is_arm() && !has_saved_step(child, *next.node))
                loading_fails(script, children_have_changed(script));
        }
    }
    trail.drop_next();
    passes_ = resumes_ = 0;
}

// Ends the wait of `first`, which was over before the save. If it waits for a child or a lock's holder, ends
// that one's wait instead. If it cannot, it gives words for what the script does.
std::string Session::pass(Walker& first, const Waypoint& next, Walker*& to_run) {
    Walker* queued = nullptr;
    std::string obstacle = pass_along(first, next, to_run, queued);
    if (obstacle.empty() || queued == nullptr || queued->place.script.get() != next.script) return obstacle;
    set_aside(*queued);
    return {};
}

// `queued` is the first on the way that waits for a lock which another script has.
std::string Session::pass_along(Walker& first, const Waypoint& next, Walker*& to_run, Walker*& queued) {
    Walker* walker = &first;
    if (++passes_ > most_passes) return waits_for_ever(first.coroutine);
    for (std::size_t depth = 0; walker->held == nullptr; ++depth) {
        const Standing standing = standing_of(walker->coroutine);
        if (standing.is_running && walker != host) return "is busy elsewhere";
        if (walker->queueing) return walker->stop_queueing(), "";
        if (standing.is_woken) return walker->Link<InWoken>::unlink(), to_run = walker, "";
        const Node* node = walker->place.node.get();
        if (node != nullptr && node->wait != nullptr && node->runner == walker && node->children.empty())
            return "is still in step '" + node->path() + "'";
        const Obstacle obstacle = end_a_wait(walker->coroutine);
        if (obstacle.behind == nullptr && obstacle.what == nullptr) return {};
        auto* behind = static_cast<Walker*>(obstacle.behind);
        if (queued == nullptr && obstacle.is_lock &&
            (behind == nullptr || behind->place.script != walker->place.script))
            queued = walker;
        if (behind == nullptr || behind->session.get() != this || depth == longest_chain)
            return waits_for(walker->coroutine,
                             obstacle.what != nullptr ? obstacle.what : "another coroutine");
        walker = behind;
    }

    Hold& hold = *walker->held;
    if (hold.what == Hold::For::Live) return std::string(hold.text);
    if (hold.what == Hold::For::Step) {
        Script& script = *walker->place.script;
        std::string path = walker->place.node->path_to(hold.text);
        // A step that the save lacks lay in the past only if the save has a later step, or the end of this
        // coroutine. A step that is saved for later may be an earlier turn that a patch has added. That is
        // passed over once, so that a loop cannot go on for ever.
        const bool lay_in_the_past =
            is_saved_later(hold)
                ? walker == &first && next.entry != nullptr && !next.entry->was_passed
                : script.awaited_steps != 0 || (walker == &first && first.place.strand == next.by);
        if (hold.has_value && !is_saved_later(hold))
            return "came to step '" + path +
                   "', whose value is not saved. If that is new, call Progress::added() with Added::Run, or "
                   "put it in a step with no value";
        if (hold.has_value || !lay_in_the_past) return "came to step '" + path + "'";
        if (hold.entry != nullptr) hold.entry->was_passed = true;
        if (script.came_instead.empty()) script.came_instead = path;
        if (!hold.runs_if_past && script.passed_over_once.insert(path).second) {
            if (hold.kind == Step::Kind::Void && !script.how_added(path)) script.left_out.push_back(path);
            script.passed_over.push_back(std::move(path));
        }
    }
    to_run = release(hold, Verdict::Pass);
    return {};
}

}  // namespace weft::detail::save
