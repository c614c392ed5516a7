#include "save/record/walker.hpp"

#include "save/record/saves.hpp"
#include "save/record/strand.hpp"
#include "save/replay/refusal.hpp"
#include "save/replay/session.hpp"

namespace weft::detail::save {
namespace {

// These keep a loop that takes no steps from growing the save. Past most_races, a coroutine's latest race
// replaces the one before. Past most_marks, children and sends leave no marks.
constexpr std::uint32_t most_races = 64;
constexpr std::size_t most_marks = 1024;

auto last_race_of(Node& node, Strand strand) noexcept {
    return std::ranges::find_if(node.marks.rbegin(), node.marks.rend(), [strand](const Mark& mark) {
        return mark.by == strand && mark.kind == Mark::Kind::Race;
    });
}

void add_mark(Place& place, Mark::Kind kind, std::size_t winner = 0) {
    Node& node = *place.node;
    const bool is_race = kind == Mark::Kind::Race;
    if (is_race && place.marks == most_races) {
        if (const auto last = last_race_of(node, place.strand); last != node.marks.rend())
            node.marks.erase(std::next(last).base());
    } else {
        if ((place.strand != 0 || !is_race) && node.marks_since_step >= most_marks) return;
        place.marks += is_race ? 1 : 0;
        ++node.marks_since_step;
    }
    node.marks.push_back(
        {place.script->saves->next_order(), place.strand, kind, static_cast<std::uint32_t>(winner)});
}

}  // namespace

Walker& Walker::current_or_new() {
    if (current() == nullptr) set_escort(std::make_unique<Walker>());
    return *current();
}

Walker::~Walker() {
    Link<InNode>::unlink();
    Link<InScript>::unlink();
    while (Node* node = running_.pop_front()) node->runner = nullptr;
    if (home_.script != nullptr && home_.script->session != nullptr)
        home_.script->session->trail.note_end(*home_.node, home_.strand, coroutine.status());
    try {
        mark_end();
    } catch (const std::bad_alloc&) {  // A load then plays the child's last waits again.
    }
    if (session != nullptr) session->leave(*this);
    if (is_watched && place.script != nullptr)
        save_if_quiet(place.script->saves, coroutine.status() == Status::Stopped);
}

// Without this, a load would start again a child that a finished step has stopped, or play the last plain
// wait of one that has ended.
void Walker::mark_end() {
    const Script* script = home_.script.get();
    if (script == nullptr || script->by_name || script->is_catching_up() || !script->is_running()) return;
    if (standing_of(script->top->runner->coroutine).is_stopping || !home_.node->is_current()) return;
    const std::uint32_t starts = born_in_ != nullptr ? born_in_->starts : 0;
    if (coroutine.status() == Status::Stopped && !is_arm_) add_mark(home_, Mark::Kind::Stopped, starts);
    if (coroutine.status() == Status::Finished && last_moment_ != current_moment())
        add_mark(home_, Mark::Kind::Ended, starts);
}

std::string Walker::position() const { return place.node != nullptr ? place.node->path() : std::string(); }

std::unique_ptr<Escort> Walker::for_child(std::uint64_t arms) {
    if (place.node == nullptr) return nullptr;
    const bool is_next_arm = arms != 0 && arms == place.last_arms;
    if (arms != 0) close_census();
    place.last_arms = arms;
    place.births += is_next_arm ? 0 : 1;
    place.arm = is_next_arm ? place.arm + 1 : 0;
    const Strand start = child_of(place.strand, place.births);

    auto child = std::make_unique<Walker>();
    child->place = {place.script, place.node, arms != 0 ? child_of(start, place.arm) : start,
                    place.is_unsaved};
    child->is_arm_ = arms != 0;
    if (arms == 0 && place.census == nullptr) place.census = std::make_shared<Census>();
    child->born_in_ = place.census;
    child->last_moment_ = current_moment();
    if (Session* loading = place.script->session)
        loading->trail.note_start(*place.node, child->place.strand, *child);
    child->home_ = child->place;
    place.node->children.push_back(*child);
    place.script->children.push_back(*child);
    if (session != nullptr) session->join(*child);
    return child;
}

void Walker::begin_running(Node& node) noexcept {
    node.runner = this;
    running_.push_back(node);
}

void Walker::close_census() {
    const std::shared_ptr<Census> census = std::move(place.census);
    if (census == nullptr) return;
    census->starts = static_cast<std::uint32_t>(place.births);
    if (census->expected != 0 && census->expected != census->starts && place.script->session != nullptr)
        loading_fails(*place.script, children_have_changed(*place.script));
}

void Walker::note_step() {
    close_census();
    is_known_ = true;
    place.marks = 0;
    place.node->marks_since_step = 0;
    last_moment_ = current_moment();
}

void Walker::report_orphan(std::string_view step) noexcept {
    if (std::exchange(is_reported_, true)) return;
    try {
        const std::string home = home_.node != nullptr ? home_.node->path() : std::string();
        throw SaveError("weft: a coroutine that was started in " +
                        (home.empty() ? "a saved script" : "step '" + home + "'") + " uses step '" +
                        std::string(step) +
                        "' after that has ended, so a load would lose it. Wait for it there, give it a "
                        "Progress of its own, or wrap its function in unsaved().");
    } catch (...) {
        ErrorSink::current().report("a saved script", std::current_exception());
    }
}

bool Walker::keeps_marks() const noexcept {
    return place.node != nullptr && !place.is_unsaved && !place.script->by_name && !is_unwinding() &&
           place.node->is_current();
}

void Walker::on_race(std::size_t winner) {
    if (keeps_marks() && !(is_catching_up() && meets_race(winner))) add_mark(place, Mark::Kind::Race, winner);
}

// Marks the send, so that a load passes the plain waits before it.
void Walker::on_send(const void* channel, bool is_emit) {
    if (place.node == nullptr) return;
    const bool is_marked = !is_emit && keeps_marks();
    if (Session* loading = place.script->session) return loading->note_send(*this, channel, is_marked);
    if (is_marked && !is_catching_up()) add_mark(place, Mark::Kind::Sent);
}

void Walker::on_race_overruled(std::size_t winner) {
    if (!keeps_marks()) return;
    if (is_catching_up()) {
        loading_fails(*place.script, race_went_otherwise(*place.script));
        Hold hold(*this, Hold::For::Race);
        return static_cast<void>(wait_in(hold));
    }
    const auto last = last_race_of(*place.node, place.strand);
    if (place.marks != 0 && last != place.node->marks.rend())
        last->winner = static_cast<std::uint32_t>(winner);
}

std::optional<Waiter> Walker::as_waiter() const noexcept {
    if (place.is_unsaved) return std::nullopt;
    const Node& node = *place.node;
    const Standing standing = standing_of(coroutine);
    const bool step_has_it = node.wait != nullptr && node.runner == this &&
                             node.wait->precedence().stage != Precedence::Stage::None;
    const Precedence precedence = step_has_it    ? Precedence()
                                  : due.linked() ? due.precedence
                                                 : standing.precedence;
    const Waiter waiter{place.strand, precedence, standing.holds_value && !step_has_it,
                        standing.waits_for_lock, spare_time_of(coroutine)};
    return precedence.stage != Precedence::Stage::None || waiter.is_queued || waiter.spare.clock
               ? std::optional(waiter)
               : std::nullopt;
}

// The stop may be a level being unloaded. A save made afterwards must equal one made now, so its wait is
// kept.
void Walker::on_stop(std::uint64_t moment) noexcept {
    if (place.node == nullptr || is_catching_up() || standing_of(coroutine).is_shielded) return;
    Script& script = *place.script;
    Node& node = *place.node;
    const Order now = script.saves->next_order(moment);
    if (script.top->runner == this) script.stopped_at = now;
    if (script.stopped_at == 0 && !node.stopped.empty() && pass_of(node.stopped.back().first) != pass_of(now))
        node.stopped.clear();
    try {
        if (const std::optional<Waiter> waiter = as_waiter()) node.stopped.emplace_back(now, *waiter);
        if (node.wait != nullptr && node.runner == this) node.wait->keep_for_later();
    } catch (const std::exception&) {  // The step then waits anew.
    }
}

UnsavedPart::UnsavedPart() noexcept {
    if (Walker* walker = Walker::current()) was_unsaved_ = std::exchange(walker->place.is_unsaved, true);
}

UnsavedPart::~UnsavedPart() {
    if (Walker* walker = Walker::current()) walker->place.is_unsaved = was_unsaved_;
}

}  // namespace weft::detail::save
