#pragma once

#include "save/record/record.hpp"

namespace weft::detail::save {

struct InSession;
struct InWoken;
struct InQueued;

// What stops a script that cannot be loaded. Its run() turns this into a SaveError.
struct Refusal : StopSignal {};

// A coroutine that is catching up waits in one of these for the session to decide what it does.
struct Hold : Link<Hold> {
    enum class For : std::uint8_t {
        Step,
        Plain,  // a tween, or a step that is not saved
        Race,   // that has ended
        Live,   // It has come to the end of an unfinished step.
    };
    enum class Verdict : std::uint8_t {
        Meet,  // It is what the save has next.
        Pass,  // It lay in the past.
        Live,  // Catching up is over.
    };

    Hold(Walker& held, For reason, std::string_view about = {}) noexcept
        : walker(held), what(reason), text(about) {}
    ~Hold() { unlink(); }

    static bool ready() noexcept { return false; }
    void park(Waker given) noexcept { waker = given; }
    static void withdraw() noexcept {}
    static WaitDescription describe() noexcept {
        return {.what = "the loading of a save", .needs_result = true};
    }

    Walker& walker;
    For what;
    std::string_view text;   // the step's name or, for Live, what the script has done
    Entry* entry = nullptr;  // null if the save has no step of that name
    Step::Kind kind = Step::Kind::Wait;
    bool has_value = false;
    bool runs_if_past = false;  // as the patch has asked
    Verdict verdict = Verdict::Live;
    Waker waker;
};

// A coroutine that is, or has been, inside Progress::run.
class Walker final : public Escort,
                     public Link<InNode>,
                     public Link<InScript>,
                     public Link<InSession>,
                     public Link<InWoken>,
                     public Link<InQueued> {
public:
    // The calling coroutine's, or null.
    static Walker* current() noexcept { return static_cast<Walker*>(this_escort()); }
    static Walker& current_or_new();
    // Whether the calling coroutine is on its way out, by a stop or an error. Its steps are then not
    // recorded.
    static bool is_unwinding() noexcept { return stops_delivered() != 0 || std::uncaught_exceptions() != 0; }

    Walker() = default;
    ~Walker() override;

    [[nodiscard]] bool is_catching_up() const noexcept {
        return place.script != nullptr && place.script->is_catching_up();
    }
    [[nodiscard]] bool is_arm() const noexcept { return is_arm_; }
    // For a save, if there is anything to say.
    [[nodiscard]] std::optional<Waiter> as_waiter() const noexcept;
    // Throws Refusal if its script is refused, before or meanwhile. In a Shield, a hold with no value gives
    // Pass.
    Hold::Verdict wait_in(Hold& hold, SourceLocation where = {});
    void update_steering() const noexcept;
    void stop_queueing() noexcept;

    void begin_running(Node& node) noexcept;
    // For a child that is catching up, in the step that started it.
    void take_strand(Strand strand);
    void note_step();
    // Call this before a saved mark is applied to it. Refuses the save if the mark may belong to another
    // child.
    void check_identity(const Mark& mark);
    // It uses a step, though the one that it was started in has ended. That is reported once.
    void report_orphan(std::string_view step) noexcept;

    const Coroutine<> coroutine = this_coroutine();
    Place place;
    std::shared_ptr<Session> session;  // that steers it
    Hold* held = nullptr;
    Due due;
    // It was queued for a lock in the save, so it is paused in that queue until the saved holders have the
    // lock again.
    std::optional<PauseToken> queueing;
    bool has_queued = false;
    bool is_in_saved_race = false;
    bool is_watched = false;     // A save waits for it.
    bool is_suspending = false;  // It is in on_suspend(), so a save takes it as waiting.

private:
    [[nodiscard]] std::string position() const override;
    std::unique_ptr<Escort> for_child(std::uint64_t arms) override;
    void on_race(std::size_t winner) override;
    void on_race_overruled(std::size_t winner) override;
    std::size_t choose_winner(std::size_t count) override;
    void on_stop(std::uint64_t moment) noexcept override;
    [[nodiscard]] bool is_replaying() const noexcept override { return is_catching_up(); }
    void on_send(const void* channel, bool is_emit) override;
    bool before_start() override;
    bool must_queue(WaitRef wait) override;
    bool admits_tween(SourceLocation where) override;
    void on_woken() noexcept override;
    bool on_suspend() noexcept override;

    [[nodiscard]] bool keeps_marks() const noexcept;
    void mark_end();
    void close_census();
    bool meets_race(std::size_t winner);

    Place home_;  // where it was started
    List<Node> running_;
    std::shared_ptr<Census> born_in_;
    bool is_known_ = false;  // A step has identified it.
    bool is_arm_ = false;
    bool is_reported_ = false;
    unsigned refusals_ = 0;
    std::uint64_t last_moment_ = 0;  // of its start, or its last step
};

}  // namespace weft::detail::save
