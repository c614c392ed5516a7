#include "save/replay/session.hpp"

#include "save/record/saves.hpp"
#include "save/replay/refusal.hpp"

#include <weft/save/saved_game.hpp>

namespace weft {
namespace detail::save {
namespace {

using Stage = Precedence::Stage;
using Verdict = Hold::Verdict;

// Coroutines that keep waking each other are left to the scheduler after this.
constexpr std::size_t most_resumes = 1'000'000;

}  // namespace

void loading_fails(Script& script, std::string message) noexcept {
    if (!script.refusal.empty()) return;
    script.refusal = std::move(message);
    script.session->note_refused(script);
}

void note_race_mismatch(Script& script, bool Script::*flag) {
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

Order Session::note_added_step() {
    if (world) world->accept();
    look_at_world(nullptr, {});
    return last_met_ | 1U;
}

// A send may repeat one from before the save, unless it is inside a step with no inner steps.
void Session::note_send(const Walker& walker, const void* channel, bool is_marked) {
    const Place& place = walker.place;
    if (place.node->depth == 1 || !place.node->entries.empty()) resent_.insert(channel);
    if (is_marked) trail.note_send(*place.node, place.strand);
}

void Session::look_at_world(const Node* within, std::string_view step) noexcept {
    if (!world || is_live_) return;
    try {
        world->look([&] {
            if (!step.empty()) return "before step '" + within->path_to(step) + "'";
            return within != nullptr && within->depth > 1 ? "in step '" + within->path() + "'"
                                                          : std::string("outside any step");
        });
    } catch (...) {
        world.reset();
        saves_->errors.report("the world of a Loading", std::current_exception());
    }
}

// These wait for the end, since on_error may do anything.
void Session::report_what_was_found() noexcept {
    try {
        if (const std::string complaint = world ? world->complaint() : ""; !complaint.empty())
            saves_->report_once(complaint, complaint);
        world.reset();
        for (const std::shared_ptr<Script>& script : std::exchange(scripts_, {})) {
            if (script->is_catching_up()) continue;
            for (const std::string& path : std::exchange(script->left_out, {})) {
                saves_->report_once(
                    "left out " + path,
                    "loading has passed over step '" + path +
                        "', which the save does not have, so its function has not run. If a patch has added "
                        "it, call Progress::added() with Added::Run or Added::PassOver. If the way to it "
                        "depends on the world, put that condition in remember().");
            }
        }
    } catch (const std::bad_alloc&) {  // There is none for a report either.
    }
}

// Moves its script to a new session, hosted by `queued`, which catches up once it gets the lock.
void Session::set_aside(Walker& queued) {
    const std::shared_ptr<Script> script = queued.place.script;
    const auto own = std::make_shared<Session>(saves_);
    own->scripts_.push_back(script);
    own->tops_.push_back(script->top);
    own->resent_ = resent_;
    trail.split_off(*script, own->trail);
    own->last_met_ = last_met_;
    own->host = &queued;
    script->session = own.get();
    script->was_running = false;
    script->resumed = saves_->next_order(0);
    const auto move = [&]<class Item, class Tag>(List<Item, Tag>& from, List<Item, Tag>& to, auto is_its) {
        for (Item* next = from.first(); next != nullptr;) {
            Item& item = *std::exchange(next, from.after(*next));
            if (!is_its(item)) continue;
            List<Item, Tag>::remove(item);
            to.push_back(item);
        }
    };
    for (Walker& member : members_) {
        if (member.place.script == script) member.session = own;
    }
    const auto has_moved = [&](const Walker& walker) { return walker.session == own; };
    move(members_, own->members_, has_moved);
    move(woken_, own->woken_, has_moved);
    move(spared_, own->spared_, has_moved);
    move(queued_, own->queued_, has_moved);
    move(held_, own->held_, [&](const Hold& hold) { return has_moved(hold.walker); });
    std::set<std::uint64_t> ids;
    for (const Walker& member : own->members_) ids.insert(member.coroutine.id());
    move(due_, own->due_, [&](const Due& due) { return ids.contains(due.coroutine.id()); });
    if (host != nullptr && has_moved(*host)) host = nullptr;
    own->is_set_aside_ = true;
    for (const Walker& member : own->members_) member.update_steering();
    passes_ = resumes_ = 0;
}

bool Session::drive() noexcept {
    const std::shared_ptr<Session> kept = shared_from_this();
    bool is_first = true;
    if (std::exchange(is_set_aside_, false)) {
        for (const Walker& member : members_) member.update_steering();
    }
    for (;;) {
        // A start() may make more, and so may a script that is catching up.
        while (scheduler != nullptr && !is_live_ && behaviours_started != behaviours_made(*scheduler))
            start_behaviours_after(*scheduler,
                                   std::exchange(behaviours_started, behaviours_made(*scheduler)));
        if (std::exchange(is_first, false)) look_at_world(nullptr, {});
        Walker* next = nullptr;
        try {
            next = choose();
        } catch (const std::bad_alloc&) {
            if (const Waypoint* waypoint = trail.next(*this))
                loading_fails(*waypoint->script, "weft: no memory");  // It fits in a string's own bytes.
            continue;
        }
        if (next == nullptr) break;
        if (next == host) return true;
        const Coroutine<> coroutine = next->coroutine;
        resume_now(coroutine);
        look_at_world(coroutine.is_done() ? nullptr : next->place.node.get(), {});
    }
    host = nullptr;
    while (Walker* member = members_.first()) leave(*member);
    report_what_was_found();
    return false;
}

Walker* Session::take_woken() noexcept {
    while (Walker* walker = woken_.pop_front()) {
        if (walker->coroutine.is_done() || walker->coroutine.is_paused() || ++resumes_ > most_resumes)
            continue;
        const Standing standing = standing_of(walker->coroutine);
        if (!standing.is_woken || (standing.is_running && walker != host)) continue;
        // Hold back one that the save has as woken and yet to run. Any other runs now.
        const Waiter* saved = is_live_ ? nullptr : saved_waiter(*walker);
        if (saved == nullptr || saved->precedence.stage == Stage::None ||
            saved->precedence.stage == Stage::Polled || was_running(saved->precedence))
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

// Picks who runs next. A woken coroutine ran by the end of its pass. So it goes before the waypoints of later
// passes, but may go after those of the same one.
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

        const Waypoint* next = trail.next(*this);
        if (next == nullptr || pass_of(next->order) != pass_) {
            if (Walker* walker = take_woken()) return walker;
        }
        if (next == nullptr) {
            go_live();
            continue;
        }
        const bool is_new_pass = std::exchange(pass_, pass_of(next->order)) != pass_of(next->order);
        if (const Walker* runner = next->script->top->runner; is_new_pass && runner != nullptr)
            note_loaded_pass(runner->coroutine);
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
    session_->scheduler = &scheduler;
    session_->scheduler_lives = detail::escorts_place(scheduler);
    session_->behaviours_started = detail::behaviours_made(scheduler);
}

Loading::Loading(Scheduler& scheduler, std::function<std::string()> world) : Loading(scheduler) {
    if (session_ != nullptr && world) session_->world.emplace(std::move(world));
}

Loading::~Loading() {
    if (session_ == nullptr) return;
    if (session_->has_lost_scheduler()) session_->scheduler = nullptr;
    session_->drive();
}

}  // namespace weft
