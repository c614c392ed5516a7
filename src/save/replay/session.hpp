#pragma once

#include "save/record/walker.hpp"
#include "save/replay/trail.hpp"
#include "save/replay/world_watch.hpp"

namespace weft::detail::save {

inline bool was_running(const Precedence& precedence) noexcept {
    return precedence.key == Precedence::running;
}

// Brings loaded scripts back along their trail, with no frame passing. All their coroutines are suspended
// while it chooses one to run, until that one waits again.
//
// It has no stack of its own. It runs in ~Loading or, for a lone script, whenever its host suspends.
class Session : public std::enable_shared_from_this<Session> {
public:
    explicit Session(std::shared_ptr<Saves> saves) noexcept : saves_(std::move(saves)) {}

    void add(const std::shared_ptr<Script>& script);
    void join(Walker& walker) noexcept;
    // If it is the host, the rest catch up now.
    void leave(Walker& walker) noexcept;

    // Catching up ignores pauses, except while set aside to wait for a lock.
    [[nodiscard]] bool ignores_pauses() const noexcept { return !is_live_ && !is_set_aside_; }
    // Whether the walker may take that turn without being held.
    [[nodiscard]] bool is_next(const Walker& walker, const Entry& entry) noexcept;
    // The same for the race that has just ended. If so, its mark is taken off the trail.
    bool takes_next_race(const Walker& walker) noexcept;
    // It has taken the turn that was at `order`.
    void note_met(Script& script, const Entry& entry, Order order) noexcept;
    // What it was about to do when it was saved. Null until it has met all of its saved steps and marks.
    [[nodiscard]] const Waiter* saved_waiter(const Walker& walker) const noexcept;
    // For a step that has been added to the past, and has run. Gives its order.
    Order note_added_step();
    void note_send(const Walker& walker, const void* channel, bool is_marked);
    [[nodiscard]] bool has_resent(const void* channel) const noexcept { return resent_.contains(channel); }
    // A script has come to this step, or with no name to a wait in it.
    void look_at_world(const Node* within, std::string_view step) noexcept;

    void add(Hold& hold) noexcept { held_.push_back(hold); }
    // For a step's wait that was due, or that begins now and is for a later phase of the saved frame.
    void add_if_due(Due& due) noexcept;
    bool queue_if_saved_so(Walker& walker, WaitRef wait);
    void note_woken(Walker& walker) noexcept;
    void note_refused(const Script& script) noexcept;

    [[nodiscard]] bool has_lost_scheduler() const noexcept { return scheduler_lives.expired(); }
    // Returns true as soon as the host is the one to run, and false when all is done.
    bool drive() noexcept;

    Trail trail;
    Walker* host = nullptr;
    CoroutineKey opener;             // the coroutine that has the Loading, if one does
    Scheduler* scheduler = nullptr;  // of the Loading, if there is one
    std::weak_ptr<void> scheduler_lives;
    std::uint64_t behaviours_started = 0;
    std::optional<WorldWatch> world;

private:
    Walker* choose();
    Walker* choose_when_live();
    Walker* take_woken() noexcept;
    Walker* release(Hold& hold, Hold::Verdict verdict) noexcept;
    [[nodiscard]] Walker* nearest_walker(const Waypoint& next) const noexcept;
    Walker* meet_in_place(Walker& walker, const Waypoint& next);
    Walker* follow_step(const Waypoint& next);
    Walker* follow_mark(const Waypoint& next);
    void drop_mark(const Waypoint& next);
    std::string pass(Walker& first, const Waypoint& next, Walker*& to_run);
    std::string pass_along(Walker& first, const Waypoint& next, Walker*& to_run, Walker*& queued);
    Walker* refuse(const Waypoint& next, std::string_view instead);
    Walker* run_due(Due& due);
    void go_live() noexcept;
    void report_what_was_found() noexcept;
    void set_aside(Walker& queued);

    static constexpr Order no_pass = ~Order{0};

    std::shared_ptr<Saves> saves_;
    std::vector<std::shared_ptr<Script>> scripts_;
    std::vector<std::shared_ptr<Node>> tops_;  // What the trail points to lives as long as it does.
    List<Walker, InSession> members_;
    List<Walker, InWoken> woken_;
    List<Walker, InWoken> spared_;   // held back: in the save they had yet to run
    List<Walker, InWoken> refused_;  // the outermost coroutines of refused scripts
    List<Hold> held_;
    List<Walker, InQueued> queued_;
    List<Due> due_;
    std::set<const void*> resent_;                       // the channels that have been sent to again
    Precedence::Stage stage_ = Precedence::Stage::None;  // that the saved frame has come to
    Order last_met_ = 0;
    Order pass_ = no_pass;
    std::size_t passes_ = 0;   // since the trail last went on
    std::size_t resumes_ = 0;  // the same
    bool is_live_ = false;
    bool is_set_aside_ = false;
};

// Has the script's run() throw SaveError with `message`, unless it has been refused already.
void loading_fails(Script& script, std::string message) noexcept;
// Sets has_guessed_a_race or has_dropped_a_race. One alone may come from a patch. With both, a race may have
// moved to another coroutine, so the load is refused.
void note_race_mismatch(Script& script, bool Script::*flag);

}  // namespace weft::detail::save
