#include "save/session.hpp"

#include "save/refusal.hpp"
#include "save/saves.hpp"

#include <weft/save/saved_game.hpp>

namespace weft {
namespace detail::save {
namespace {

using Stage = Turn::Stage;
using Verdict = Hold::Verdict;

// Coroutines that keep waking each other are left to the scheduler after this.
constexpr std::size_t most_resumes = 1'000'000;

}  // namespace

void loading_fails(Script& script, std::string message) noexcept {
    if (!script.refusal.empty()) return;
    script.refusal = std::move(message);
    script.session->note_refused(script);
}

void doubt(Script& script, bool Script::*flag) {
    script.*flag = true;
    if (script.has_guessed_a_race && script.has_dropped_a_race)
        loading_fails(script, children_have_changed(script));
}

void Session::add(const std::shared_ptr<Script>& script) {
    scripts_.push_back(script);
    tops_.push_back(script->top);
    if (!script->by_name) trail.expect(*script, *script->top, script->root());
    script->session = this;
}

void Session::join(Walker& walker) noexcept {
    if (walker.session.get() == this) return;
    if (walker.session != nullptr) walker.session->leave(walker);
    walker.session = shared_from_this();
    members_.push_back(static_cast<Link<InSession>&>(walker));
    walker.update_steering();
}

void Session::leave(Walker& walker) noexcept {
    const std::shared_ptr<Session> kept = std::move(walker.session);
    walker.Link<InSession>::unlink();
    walker.Link<InWoken>::unlink();
    walker.due.unlink();
    walker.has_queued = false;
    walker.stop_queueing();
    if (host != &walker) return;
    host = nullptr;
    drive();
}

bool Session::queue_if_saved_so(Walker& walker, WaitRef wait) {
    const Waiter* saved = saved_waiter(walker);
    if (saved == nullptr || !saved->is_queued || !wait.describe().needs_result) return false;
    walker.has_queued = true;
    walker.queueing = walker.coroutine.hold();
    queued_.push_back(static_cast<Link<InQueued>&>(walker));
    walker.update_steering();
    return true;
}

void Session::note_woken(Walker& walker) noexcept {
    if (!walker.Link<InWoken>::linked()) woken_.push_back(static_cast<Link<InWoken>&>(walker));
}

void Session::note_refused(const Script& script) noexcept {
    passes_ = resumes_ = 0;
    Walker* outermost = script.top->runner;
    if (outermost == nullptr || outermost == Walker::current()) return;
    outermost->Link<InWoken>::unlink();
    refused_.push_back(static_cast<Link<InWoken>&>(*outermost));
}

bool Session::drive() noexcept {
    const std::shared_ptr<Session> kept = shared_from_this();
    for (;;) {
        Walker* next = nullptr;
        try {
            next = choose();
        } catch (const std::bad_alloc&) {
            if (const Event* event = trail.next(*this))
                loading_fails(*event->script, "weft: no memory");  // It fits in a string's own bytes.
            continue;
        }
        if (next == nullptr) break;
        if (next == host) return true;
        resume_now(next->coroutine);
    }
    host = nullptr;
    while (Walker* member = members_.first()) leave(*member);
    return false;
}

Walker* Session::take_woken() noexcept {
    while (Walker* walker = woken_.pop_front()) {
        if (walker->coroutine.is_done() || walker->coroutine.is_paused() || ++resumes_ > most_resumes)
            continue;
        const Standing standing = standing_of(walker->coroutine);
        if (!standing.is_woken || (standing.is_running && walker != host)) continue;
        // One that was running, as the script that saved was, had been woken earlier.
        const Waiter* saved = is_live_ ? nullptr : saved_waiter(*walker);
        if (saved == nullptr || saved->turn.stage == Stage::None || saved->turn.stage == Stage::Polled ||
            was_running(saved->turn))
            return walker;
        spared_.push_back(static_cast<Link<InWoken>&>(*walker));
    }
    return nullptr;
}

// Gives null if it is paused, and so keeps the wake.
Walker* Session::release(Hold& hold, Verdict verdict) noexcept {
    hold.unlink();
    hold.verdict = verdict;
    hold.waker.wake_here();
    hold.walker.Link<InWoken>::unlink();
    // A script that is started while it is paused runs to its first wait.
    const bool may_run = !hold.walker.coroutine.is_paused() || hold.walker.place.node->depth == 0;
    return may_run && standing_of(hold.walker.coroutine).is_woken ? &hold.walker : nullptr;
}

// What one coroutine did in a pass may have woken others, which ran by the end of that pass: before whatever
// the trail has in a later one, but maybe after what it has in the same.
Walker* Session::choose() {
    for (;;) {
        if (Walker* outermost = refused_.pop_front()) {
            outermost->stop_queueing();
            const Standing standing = standing_of(outermost->coroutine);
            if (outermost->held != nullptr) {
                if (Walker* walker = release(*outermost->held, Verdict::Pass)) return walker;
            } else if (!standing.is_shielded && (!standing.is_running || outermost == host)) {
                fail_wait(outermost->coroutine, std::make_exception_ptr(Refusal()));
                outermost->Link<InWoken>::unlink();
                if (standing_of(outermost->coroutine).is_woken) return outermost;
            }
            continue;
        }
        if (Walker* last = woken_.last(); last != nullptr && standing_of(last->coroutine).has_returned) {
            last->Link<InWoken>::unlink();
            woken_.push_front(static_cast<Link<InWoken>&>(*last));
            if (Walker* walker = take_woken()) return walker;
        }
        if (is_live_) return choose_when_live();

        const Event* next = trail.next(*this);
        if (next == nullptr || pass_of(next->order) != pass_) {
            if (Walker* walker = take_woken()) return walker;
        }
        if (next == nullptr) {
            go_live();
            continue;
        }
        pass_ = pass_of(next->order);
        if (Walker* walker = next->entry != nullptr ? follow_step(*next) : follow_mark(*next)) return walker;
    }
}

const Waiter* Session::saved_waiter(const Walker& walker) const noexcept {
    const Place& place = walker.place;
    if (place.node == nullptr || !place.script->refusal.empty()) return nullptr;
    return trail.waiter_after(*place.node, place.strand, is_live_ ? ~Order{0} : last_met_);
}

}  // namespace detail::save

Loading::Loading(Scheduler& scheduler) {
    const std::shared_ptr<detail::save::Saves> saves = detail::save::Saves::of(scheduler);
    if (!saves->catching_up.expired()) return;
    saves->catching_up = session_ = std::make_shared<detail::save::Session>(saves);
    session_->opener = this_coroutine_key();
}

Loading::~Loading() {
    if (session_ != nullptr) session_->drive();
}

}  // namespace weft
