// How a Session goes live, and plays the rest of the frame in which the save was made.

#include "save/record/saves.hpp"
#include "save/replay/session.hpp"

namespace weft::detail::save {
namespace {

using Stage = Precedence::Stage;
using Verdict = Hold::Verdict;

bool goes_before(const Due& a, const Due& b) noexcept {
    if (was_running(a.precedence) != was_running(b.precedence)) return was_running(a.precedence);
    return std::tie(a.precedence.stage, a.precedence.key, a.order) <
           std::tie(b.precedence.stage, b.precedence.key, b.order);
}

// Whether those that have been woken run between the two.
bool woken_run_between(Stage last, Stage next) noexcept {
    if (next == Stage::Last) return true;
    if (next == last || next == Stage::AfterLateUpdate || next == Stage::AfterEndOfFrame) return false;
    return next > Stage::Woken || last <= Stage::WokenEarly;
}

}  // namespace

void Session::add_if_due(Due& due) noexcept {
    if (!is_live_) return due.precedence.stage != Stage::None ? due_.push_back(due) : void();
    const Stage stage = late_stage_of(due.waker);
    if (stage_ == Stage::None || stage <= stage_) return;
    due.precedence = {stage, 0};
    Due* before = due_.last();
    while (before != nullptr && goes_before(due, *before)) before = due_.before(*before);
    Due* after = before != nullptr ? due_.after(*before) : due_.first();
    after != nullptr ? List<Due>::insert(due, *after) : due_.push_back(due);
}

void Session::go_live() noexcept {
    due_.sort(goes_before);
    for (Due& due : due_) {
        if (due.prepare == nullptr) continue;
        if (const std::exception_ptr error = thrown_by(*std::exchange(due.prepare, nullptr)))
            fail_wait(due.coroutine, error);
    }
    is_live_ = true;
    resumes_ = 0;
    if (saves_->catching_up.lock().get() == this) saves_->catching_up = {};
    while (spared_.pop_front() != nullptr) {
    }
    Order now = 0;
    for (const std::shared_ptr<Script>& script : scripts_) {
        if (script->session != this) continue;
        if (!script->was_running && script->root().open != nullptr && script->refusal.empty())
            script->resumed = now = now != 0 ? now : saves_->next_order(0);
        script->session = nullptr;
        script->passed_over_once.clear();
        if (script->refusal.empty()) script->original = {};
    }
    for (Walker& member : members_) {
        member.update_steering();
        const Waiter* saved = saved_waiter(member);
        if (saved == nullptr) continue;
        if (saved->spare.clock) give_spare_time(member.coroutine, saved->spare);
        if (saved->precedence.stage == Stage::None) continue;
        member.due.precedence = saved->precedence;
        member.due.is_pulsed = saved->is_pulsed;
        member.due.coroutine = member.coroutine;
        member.due.order = ~member.coroutine.id();  // Newest first: a child runs before its starter.
        member.due.waker = member.held != nullptr ? member.held->waker : Waker();
        member.due.has_waker = member.held != nullptr;
        if (member.held != nullptr && saved->precedence.stage != Stage::Polled) member.held->unlink();
        due_.push_back(member.due);
    }
    while (Walker* queued = queued_.first()) queued->stop_queueing();
    // If the save was made in mid-frame, a wait that loading found ready resumes in that frame.
    bool is_in_frame = false;
    for (const Due& due : due_) is_in_frame = is_in_frame || due.precedence.stage != Stage::NextUpdate;
    for (Due& due : due_) {
        if (is_in_frame && due.precedence.key == Due::found_ready) due.precedence.stage = Stage::Woken;
    }
    due_.sort(goes_before);
}

// Gives its walker if that is to run now.
Walker* Session::run_due(Due& due) {
    due.unlink();
    const Coroutine<> coroutine = due.coroutine;
    const Stage stage = due.precedence.stage;
    const Walker* before = woken_.last();
    if (stage != Stage::NextUpdate) stage_ = stage;
    const bool is_another_phase =
        (stage == Stage::LateUpdate || stage == Stage::EndOfFrame) && !was_running(due.precedence);
    if (is_another_phase && !coroutine.is_done()) give_spare_time(coroutine, {});
    if (stage == Stage::Polled) {
        if (!coroutine.is_done()) ask_now(coroutine);
    } else if (due.has_waker) {
        due.waker.wake_here();
    } else if (!coroutine.is_done() && (due.is_pulsed || standing_of(coroutine).is_woken)) {
        static_cast<void>(end_a_wait(coroutine));
    }
    Walker* walker = woken_.last();
    if (walker == nullptr || walker == before || walker->coroutine != coroutine) return nullptr;
    walker->Link<InWoken>::unlink();
    return stage != Stage::NextUpdate && !coroutine.is_paused() && standing_of(coroutine).is_woken ? walker
                                                                                                   : nullptr;
}

Walker* Session::choose_when_live() {
    while (due_.first() != nullptr && was_running(due_.first()->precedence)) {
        if (Walker* walker = run_due(*due_.first())) return walker;
    }
    while (Hold* hold = held_.first()) {
        if (Walker* walker = release(*hold, Verdict::Live)) return walker;
    }
    while (Due* due = due_.first()) {
        if (woken_run_between(stage_, due->precedence.stage)) {
            if (Walker* walker = take_woken()) return walker;
        }
        if (Walker* walker = run_due(*due)) return walker;
    }
    return take_woken();
}

}  // namespace weft::detail::save
