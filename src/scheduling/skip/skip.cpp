#include "scheduling/skip/skip.hpp"

#include "scheduling/run/stopping.hpp"
#include "scheduling/skip/need.hpp"

namespace weft::detail {

Skip::Skip(TaskSet& set, EngineFrame& engine, std::uint64_t number) noexcept
    : id(number), timeline(set, *this), members(set, timeline), set_(set), engine_(engine) {}

bool Skip::begin(Task& root) {
    timeline.join_pass_of(timeline_of(root), engine_.next_pass_number());
    return members.take(root);
}

void Skip::run_one_pass(Phase phase) {
    timeline.open_pass(phase, engine_.next_pass_number());
    timeline.run_waiters();
    timeline.close_pass();
}

void Skip::run_added_after(Phase phase) {
    std::uint32_t index = EngineFrame::built_in_phases;
    for (const EngineFrame::AddedPhase& added : engine_.added_phases) {
        if (added.follows == phase) run_one_pass(Access::phase(index, set_.id));
        ++index;
    }
}

// Those that follow EndOfFrame come at the start of the next frame.
void Skip::run_pass(Phase phase) {
    run_one_pass(phase);
    if (phase != Phase::EndOfFrame) run_added_after(phase);
}

void Skip::begin_real_frame(const FrameStep& step) noexcept {
    FrameStep relative = step;
    relative.exactly_to = -1;
    ahead_ = in_step_ = false;
    timeline.begin_frame(relative);
}

// Its fixed steps fall where its own clock puts them: it takes one with each real step while it has any, and
// the rest before Update. Until that clock has run ahead, it takes an engine's own steps as they come.
void Skip::open_real_pass(Phase phase) {
    if (ahead_) return;
    const bool mirrors_engine = engine_.own_fixed_step != 0 && !has_run_ahead_;
    if (phase == Phase::FixedUpdate) {
        if (mirrors_engine) timeline.clocks.begin_step(set_.real_time->clocks.delta());
        in_step_ = mirrors_engine || timeline.begin_fixed_step();
    }
    if (phase == Phase::Update && !mirrors_engine) run_fixed_steps(timeline, *this);
    if (follows_real_pass()) timeline.open_pass(phase, engine_.next_pass_number());
}

// This comes first whatever follows, since the real pass will not come to this timeline again.
void Skip::finish_real_frame() {
    ahead_ = true;
    if (timeline.is_in_pass()) {
        timeline.run_waiters();
        timeline.close_pass();
        if (timeline.phase == Phase::EndOfFrame) return;
    }
    if (Access::scheduler(timeline.phase) == 0) run_added_after(engine_.last_built_in);
    run_rest_of_frame(timeline, *this, engine_.last_built_in);
}

// Brings the members and their needs up to date.
Skip* Skip::look_at_changes(bool may_merge) {
    members.forget_what_is_tied();
    while (SkipNotes* notes = members.changed.first()) {
        Task& member = *notes->task;
        if (std::exchange(notes->may_have_left, false)) members.drop_if_loose(member);
        if (!members.has(&member)) continue;
        if (notes->may_bring_others || !has_same_need(member)) {
            Skip* other = nullptr;
            const bool complete = members.take_ties_of(member, other);
            if (other != nullptr && may_merge) return other;
            const Need need = find_need(member, members, timeline.no_skips != 0);
            if (!complete) notes->uniform_wait = 0;
            Members::Notes::remove(*notes);
            members.needing(complete ? need : Need::FrameEnd).push_back(*notes);
            budget_.note_rate(member.scale);
        }
        decltype(members.changed)::remove(*notes);
    }
    return nullptr;
}

// A time scale of 0 that the script has not set is a pause menu's, which would end if the script were played.
FrameStep Skip::next_step(const RecentFrames& recent) noexcept {
    const bool in_menu = engine_.time_scale == 0 && !members.has(engine_.time_scale_by);
    const FrameStep& last = recent.step;
    return {last.frames, last.unscaled,
            last.game_before_scale * (in_menu ? recent.steady_scale : engine_.time_scale)};
}

// What has just happened may have made a predicate true, and only another frame can tell.
bool Skip::can_go_on(bool moved) noexcept {
    if (is_over() || timeline.no_skips != 0) return false;
    if (!members.needing(Need::RealTime).empty() || !members.needing(Need::FrameEnd).empty()) return false;
    return !members.needing(Need::Time).empty() || (moved && timeline.polls.any_awake());
}

// A script that has long been waiting for the outside (with a prompt blinking, say) plays in real time until
// that wait ends, and so does one whose game time stands still.
bool Skip::find_reason_to_rest(const FrameStep& step) noexcept {
    bool frozen = step.game == 0;
    rest_ticket_ = 0;
    members.for_each([&](const Task& member) {
        if (member.is(RunState::Paused)) return;
        frozen = frozen || member.scale == 0;
        if (const Registration* wait = outside_wait_since(member, halfway_ticket_)) {
            rest_slot_ = wait->slot;
            rest_ticket_ = wait->ticket;
        }
    });
    rates_have_changed = step.game == 0;
    return resting_ = frozen || rest_ticket_ != 0;
}

bool Skip::is_resting(const FrameStep& step) noexcept {
    if (!resting_) return false;
    const bool same_reason = rest_ticket_ != 0 ? timeline.table.find(rest_slot_, rest_ticket_) != nullptr
                                               : step.game == 0 || !rates_have_changed;
    if (same_reason || find_reason_to_rest(step)) return true;
    budget_ = {};
    members.for_each([this](const Task& member) { budget_.note_rate(member.scale); });
    return false;
}

void Skip::stop_roots() {
    std::vector<ResultRef> roots;
    members.for_each([&](const Task& member) {
        if (member.ties().skip->requested) roots.emplace_back(*member.result);
    });
    for (const ResultRef& root : roots) {
        if (root.task() == nullptr) continue;
        set_.report_fault(
            *root.task(),
            "did not end within the limit of a skip (1000000 busy virtual frames), and is stopped. "
            "Mark a wait for the outside as Skippable, or end the loop if is_skipping().");
        if (root.task() != nullptr) stop(*root.task(), Stop::Polite);
    }
    members.disband();
}

// While some member waits for the outside, idle frames count too: its clocks must not run on for years.
void Skip::pass_over_idle_frames(const FrameStep& step) {
    std::uint64_t count = timeline.idle_frames(step);
    if (count == 0) return;
    const Clocks& clocks = timeline.clocks;
    const double latest = std::max(clocks.now(ClockId::Game), clocks.now(ClockId::Unscaled));
    const std::uint64_t frames_left = (Clocks::last_frame - clocks.frame()) / step.frames;
    const double room = std::min((Clocks::last_time - latest) / std::max(step.game, step.unscaled),
                                 static_cast<double>(frames_left));
    count = std::min(count, static_cast<std::uint64_t>(std::max(room, 0.0)));
    if (step.game == 0 || !members.needing(Need::Outside).empty()) {
        count = std::min(count, budget_.idle_frames_left());
        budget_.spend_idle(count);
    }
    timeline.clocks.pass_over(step, count);
    timeline.clocks.advance_real(step.unscaled * static_cast<double>(count));
}

void Skip::run_virtual_frame(const FrameStep& step) {
    has_run_ahead_ = true;
    timeline.clocks.advance_real(step.unscaled);
    timeline.begin_frame(step);
    run_added_after(Phase::EndOfFrame);
    run_rest_of_frame(timeline, *this, Phase::EndOfFrame);
}

Skip* Skip::fast_forward(const RecentFrames& recent, bool may_merge) {
    bool moved = timeline.work != work_seen_ || !members.changed.empty();
    if (engine_.own_fixed_step != 0) {
        const Phase last = engine_.last_built_in;
        const bool steps_to_come =
            engine_.is_open && (last == Phase::EndOfFrame || last == Phase::FixedUpdate);
        timeline.clocks.imitate_steps(engine_.own_fixed_step, steps_to_come ? recent.step.game : 0);
    }
    const auto look_again_at = [this](Need need) {
        for (const SkipNotes& notes : members.needing(need)) members.note_change(*notes.task);
    };
    look_again_at(Need::FrameEnd);
    if (timeline.no_skips == 0) look_again_at(Need::SkipToBegin);
    Skip* other = look_at_changes(may_merge);
    if (engine_.is_open) {
        finish_real_frame();
        if (!is_over()) other = look_at_changes(may_merge);
    }

    while (other == nullptr && !is_over()) {
        if (timeline.no_skips == 0 && !members.needing(Need::SkipToBegin).empty()) {
            look_again_at(Need::SkipToBegin);
            other = look_at_changes(may_merge);
            continue;
        }
        const FrameStep step = next_step(recent);
        if (!can_go_on(moved) || is_resting(step)) break;
        if (!budget_.round_is_half_over()) halfway_ticket_ = timeline.table.last_ticket();
        const double latest =
            std::max(timeline.clocks.now(ClockId::Game), timeline.clocks.now(ClockId::Unscaled));
        const bool endless = budget_.is_spent() || latest >= Clocks::last_time;
        if (endless || budget_.round_is_over()) {
            if (!find_reason_to_rest(step) && endless) stop_roots();
            budget_.begin_short_round();
            break;
        }

        pass_over_idle_frames(step);
        const std::uint64_t before = timeline.work;
        run_virtual_frame(step);
        moved = timeline.work != before;
        budget_.spend(timeline.work - before + timeline.polls.awake());
        if (moved) budget_.note_busy_frame(step);
        if (!is_over()) other = look_at_changes(may_merge);
    }
    work_seen_ = other == nullptr ? timeline.work : ~std::uint64_t{0};
    return other;
}

}  // namespace weft::detail
