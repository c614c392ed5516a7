// What a coroutine does differently while its script catches up.

#include "save/record/saves.hpp"
#include "save/replay/refusal.hpp"
#include "save/replay/session.hpp"

namespace weft::detail::save {
namespace {

constexpr unsigned most_refusals_swallowed = 100;

}  // namespace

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
    const bool is_loading = session != nullptr && session->ignores_pauses() && !queueing;
    steer(coroutine, is_loading                         ? Steering::DespitePause
                     : session != nullptr || is_watched ? Steering::On
                                                        : Steering::None);
}

void Walker::stop_queueing() noexcept {
    Link<InQueued>::unlink();
    queueing.reset();
    update_steering();
}

void Walker::take_strand(Strand strand) {
    place.script->session->trail.note_start(*place.node, strand, *this);
    place.strand = home_.strand = strand;
}

std::size_t Walker::choose_winner(std::size_t count) {
    if (!keeps_marks() || place.script->session == nullptr) return count;
    const std::size_t winner =
        place.script->session->trail.next_winner(*place.node, place.strand).value_or(count);
    is_in_saved_race = winner < count;
    return std::min(winner, count);
}

// A script that was running when it made the save had not yet started this child, so it waits until loading
// is over.
bool Walker::before_start() {
    if (place.node == nullptr || place.script->session == nullptr || is_unwinding()) return false;
    const Waiter* saved = place.script->session->saved_waiter(*this);
    if (saved == nullptr || !was_running(saved->precedence) ||
        saved->precedence.stage == Precedence::Stage::None)
        return false;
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

void Walker::on_woken() noexcept {
    if (session != nullptr) session->note_woken(*this);
}

bool Walker::on_suspend() noexcept {
    due.unlink();  // It was due only for the wait that it has left.
    if (std::exchange(is_watched, false)) {
        update_steering();
        is_suspending = true;
        if (place.script != nullptr) save_if_quiet(place.script->saves, false);
        is_suspending = false;
    }
    return session != nullptr && session->host == this && session->drive();
}

// Gives false if the race has ended after the saved place, and so is to be recorded.
bool Walker::meets_race(std::size_t winner) {
    is_in_saved_race = false;
    if (Session* loading = place.script->session) {
        if (loading->trail.next_winner(*place.node, place.strand).value_or(winner) != winner)
            loading_fails(*place.script, race_went_otherwise(*place.script));
        if (loading->takes_next_race(*this)) return true;
    }
    Hold hold(*this, Hold::For::Race);
    const Hold::Verdict verdict = wait_in(hold);
    if (verdict == Hold::Verdict::Pass) note_race_mismatch(*place.script, &Script::has_guessed_a_race);
    return verdict != Hold::Verdict::Live;
}

void Walker::check_identity(const Mark& mark) {
    if (is_known_ || born_in_ == nullptr || mark.winner == 0) return;
    born_in_->expected = mark.winner;
    if (born_in_->starts != 0 && born_in_->starts != mark.winner)
        loading_fails(*home_.script, children_have_changed(*home_.script));
}

}  // namespace weft::detail::save
