#include "save/walker.hpp"

#include "save/quiet.hpp"
#include "save/refusal.hpp"
#include "save/saves.hpp"
#include "save/session.hpp"
#include "save/strand.hpp"

#include <weft/lowlevel.hpp>

namespace weft::detail::save {
namespace {

// These keep a loop that takes no steps from growing the save. Past the first, a coroutine's latest race
// takes the place of the one before. Past the second, children leave no marks.
constexpr std::uint32_t most_races = 64;
constexpr std::size_t most_marks = 1024;

constexpr unsigned most_refusals_swallowed = 100;

void add_mark(Place& place, Mark::Kind kind, std::size_t winner = 0) {
    Node& node = *place.node;
    if (kind == Mark::Kind::Race && place.marks == most_races) {
        const auto last = std::ranges::find(node.marks.rbegin(), node.marks.rend(), place.strand, &Mark::by);
        if (last != node.marks.rend()) node.marks.erase(std::next(last).base());
    } else {
        if (place.strand != 0 && node.marks_since_step >= most_marks) return;
        ++place.marks;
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
    if (coroutine.status() == Status::Stopped && !is_arm_) add_mark(home_, Mark::Kind::Stopped);
    if (coroutine.status() == Status::Finished && last_moment_ != current_moment())
        add_mark(home_, Mark::Kind::Ended);
}

std::string Walker::position() const { return place.node != nullptr ? place.node->path() : std::string(); }

std::unique_ptr<Escort> Walker::for_child(std::uint64_t arms) {
    if (place.node == nullptr) return nullptr;
    const bool is_next_arm = arms != 0 && arms == place.last_arms;
    place.last_arms = arms;
    place.births += is_next_arm ? 0 : 1;
    place.arm = is_next_arm ? place.arm + 1 : 0;
    const Strand start = child_of(place.strand, place.births);

    auto child = std::make_unique<Walker>();
    child->place = {place.script, place.node, arms != 0 ? child_of(start, place.arm) : start,
                    place.is_unsaved};
    child->is_arm_ = arms != 0;
    child->last_moment_ = current_moment();
    if (Session* loading = place.script->session)
        loading->trail.note_start(*place.node, child->place.strand, *child);
    child->home_ = child->place;
    place.node->children.push_back(*child);
    if (session != nullptr) session->join(*child);
    return child;
}

Hold::Verdict Walker::wait_in(Hold& hold, SourceLocation where) {
    const std::shared_ptr<Script> script = place.script;
    if (script->refusal.empty()) {
        script->session->add(hold);
        is_in_saved_race = false;
        struct Unhold {
            Hold*& held;
            ~Unhold() { held = nullptr; }
        } const unhold{held = &hold};
        if (!suspend_on(hold, where)) return Hold::Verdict::Pass;
        if (script->refusal.empty()) return hold.verdict;
    }
    // Nothing may be thrown in a Shield, which may be in a destructor.
    if (standing_of(coroutine).is_shielded && !hold.has_value) return Hold::Verdict::Pass;
    if (++refusals_ > most_refusals_swallowed) {
        coroutine.stop();
        check_stop();
    }
    throw Refusal();
}

void Walker::update_steering() const noexcept {
    if (coroutine.is_done()) return;
    const bool is_loading = session != nullptr && !session->is_live() && !queueing;
    steer(coroutine, is_loading                         ? Steering::DespitePause
                     : session != nullptr || is_watched ? Steering::On
                                                        : Steering::None);
}

void Walker::stop_queueing() noexcept {
    Link<InQueued>::unlink();
    queueing.reset();
    update_steering();
}

void Walker::begin_running(Node& node) noexcept {
    node.runner = this;
    running_.push_back(node);
}

void Walker::take_strand(Strand strand) {
    place.script->session->trail.note_start(*place.node, strand, *this);
    place.strand = home_.strand = strand;
}

void Walker::note_step() noexcept {
    place.marks = 0;
    place.node->marks_since_step = 0;
    last_moment_ = current_moment();
}

void Walker::report_orphan(std::string_view step) noexcept {
    if (std::exchange(is_reported_, true)) return;
    try {
        const std::string home = home_.node != nullptr ? home_.node->path() : std::string();
        throw SaveError(
            "weft: a coroutine that was started in " +
            (home.empty() ? "a saved script" : "step '" + home + "'") + " uses step '" + std::string(step) +
            "' after that has ended, so a load would lose it. Wait for it there, give it a Progress of its "
            "own, or wrap its function in unsaved().");
    } catch (...) {
        ErrorSink::current().report("a saved script", std::current_exception());
    }
}

bool Walker::keeps_marks() const noexcept {
    return place.node != nullptr && !place.is_unsaved && !place.script->by_name && !is_unwinding() &&
           place.node->is_current();
}

std::size_t Walker::choose_winner(std::size_t count) {
    if (!keeps_marks() || place.script->session == nullptr) return count;
    const std::size_t winner =
        place.script->session->trail.next_winner(*place.node, place.strand).value_or(count);
    is_in_saved_race = winner < count;
    return std::min(winner, count);
}

void Walker::on_race(std::size_t winner) {
    if (!keeps_marks()) return;
    if (is_catching_up()) {
        is_in_saved_race = false;
        if (Session* loading = place.script->session) {
            if (loading->trail.next_winner(*place.node, place.strand).value_or(winner) != winner)
                loading_fails(*place.script, race_went_otherwise(*place.script));
            if (loading->takes_next_race(*this)) return;
        }
        Hold hold(*this, Hold::For::Race);
        const Hold::Verdict verdict = wait_in(hold);
        if (verdict == Hold::Verdict::Pass) doubt(*place.script, &Script::has_guessed_a_race);
        if (verdict != Hold::Verdict::Live) return;
    }
    add_mark(place, Mark::Kind::Race, winner);
}

void Walker::on_race_overruled(std::size_t winner) {
    if (!keeps_marks()) return;
    if (is_catching_up()) {
        loading_fails(*place.script, race_went_otherwise(*place.script));
        Hold hold(*this, Hold::For::Race);
        return static_cast<void>(wait_in(hold));
    }
    std::vector<Mark>& marks = place.node->marks;
    const auto last = std::ranges::find(marks.rbegin(), marks.rend(), place.strand, &Mark::by);
    if (place.marks != 0 && last != marks.rend()) last->winner = static_cast<std::uint32_t>(winner);
}

// A script that saved the game itself has not come this far in the save.
bool Walker::before_start() {
    if (place.node == nullptr || place.script->session == nullptr || is_unwinding()) return false;
    const Waiter* saved = place.script->session->saved_waiter(*this);
    if (saved == nullptr || !was_running(saved->turn) || saved->turn.stage == Turn::Stage::None) return false;
    Hold hold(*this, Hold::For::Plain);
    wait_in(hold);
    return true;
}

bool Walker::must_queue(WaitRef wait) {
    return held == nullptr && !has_queued && place.node != nullptr && place.script->session != nullptr &&
           !is_unwinding() && place.script->session->queue_if_saved_so(*this, wait);
}

bool Walker::admits_tween(SourceLocation where) {
    if (!is_catching_up()) return true;
    if (is_unwinding()) return false;
    Hold hold(*this, Hold::For::Plain);
    return wait_in(hold, where) == Hold::Verdict::Live;
}

std::optional<Waiter> Walker::as_waiter() const noexcept {
    if (place.is_unsaved) return std::nullopt;
    const Node& node = *place.node;
    const Standing standing = standing_of(coroutine);
    const bool step_has_it =
        node.wait != nullptr && node.runner == this && node.wait->turn().stage != Turn::Stage::None;
    const Turn turn = step_has_it ? Turn() : due.linked() ? due.turn : standing.turn;
    const Waiter waiter{place.strand, turn, standing.holds_value && !step_has_it, standing.waits_for_lock,
                        spare_time_of(coroutine)};
    return turn.stage != Turn::Stage::None || waiter.is_queued || waiter.spare.clock ? std::optional(waiter)
                                                                                     : std::nullopt;
}

// If the level is being unloaded, a later save must be as one made now.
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

// A step with nothing in it is there for that send, which was the last if the step is unfinished.
bool Walker::sends_again() const noexcept {
    return place.node != nullptr && place.script->session != nullptr &&
           (place.node->depth == 1 || !place.node->entries.empty());
}

void Walker::on_woken() noexcept {
    if (session != nullptr) session->note_woken(*this);
}

bool Walker::on_suspend() noexcept {
    due.unlink();  // That turn was for the wait that it has left.
    if (std::exchange(is_watched, false)) {
        update_steering();
        is_suspending = true;
        if (place.script != nullptr) save_if_quiet(place.script->saves, false);
        is_suspending = false;
    }
    return session != nullptr && session->host == this && session->drive();
}

UnsavedPart::UnsavedPart() noexcept {
    if (Walker* walker = Walker::current()) was_unsaved_ = std::exchange(walker->place.is_unsaved, true);
}

UnsavedPart::~UnsavedPart() {
    if (Walker* walker = Walker::current()) walker->place.is_unsaved = was_unsaved_;
}

}  // namespace weft::detail::save
