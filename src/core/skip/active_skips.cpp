// A scheduler's skips, and what a script sees of the one that it is in.

#include "core/waits.hpp"

namespace weft {
namespace detail {
namespace {

// How far the member's game time, before its owner's scale, is ahead of the game's.
double game_lead(const Task& member) noexcept {
    return member.timeline->clocks.now(ClockId::Game) + member.extras().skip->lead.game -
           member.core->real_time.clocks.now(ClockId::Game);
}

}  // namespace

void ActiveSkips::request(Task& task) { request(task, !core_.frame.is_open && !core_.is_entered()); }

void ActiveSkips::request(Task& task, bool may_merge) {
    if (task.skip_notes().requested) return;
    const Coroutine<> handle = handle_to(&task);
    const CallbackScope scope(core_);
    // An observer may have ended it by now, or asked for the same.
    if (handle.is_done() || task.skip_notes().requested) return;
    SkipNotes& notes = task.skip_notes();
    if (requested_.size() == requested_.capacity()) requested_.reserve(2 * requested_.size() + 1);
    notes.requested = true;
    if (Skip* skip = skip_of(task)) {
        skip->members.roots.push_back(notes);
        skip->members.note_change(task);
    } else if (busy_ || !begin(task, may_merge)) {
        requested_.push_back(handle);
    }
}

// Returns false if it must be tried again later.
bool ActiveSkips::begin(Task& root, bool may_merge) {
    if (is_running(root)) return false;
    std::unique_ptr<Skip> skip;
    try {
        skip.reset(new (core_.heap) Skip(core_, ++last_id_));
        if (!skip->begin(root)) return false;
    } catch (...) {
        root.skip_notes().requested = false;
        throw;
    }
    active_.push_back(*skip);
    ++count_;
    advance(*skip.release(), left_for_new_, may_merge);
    return true;
}

void ActiveSkips::discard(Skip& skip) noexcept {
    skip.members.disband();
    skip.unlink();
    delete &skip;
    --count_;
}

// Of two that overlap, the smaller moves, so that many merges take linear time.
void ActiveSkips::advance(Skip& first, budget::Effort& left, bool may_merge) noexcept {
    busy_ = true;
    Skip* skip = &first;
    try {
        while (!skip->is_over()) {
            skip->timeline.clocks.hold_real(true);
            skip->fast_forward(recent_, left, may_merge);
            skip->timeline.clocks.hold_real(false);
            if (skip->members.overlaps.empty()) break;
            for (const Task* shared : std::exchange(skip->members.overlaps, Vector<Task*>(core_.heap))) {
                Skip* other = skip_of(*shared);
                if (other == nullptr || other == skip) continue;
                if (other->members.size() > skip->members.size()) std::swap(skip, other);
                skip->members.take_all(other->members);
                discard(*other);
            }
        }
    } catch (...) {  // With no memory to go on, the script plays in real time.
        skip->members.disband();
        core_.report({"a skip"}, std::current_exception());
    }
    if (skip->is_over()) discard(*skip);
    busy_ = false;
}

// Skips that ran out of budget share this frame's equally, so a long skip starves no short one. A skip may
// overrun its share to finish a virtual frame, and the others do not pay for that.
void ActiveSkips::fast_forward_all() noexcept {
    budget::Effort wanting = 0;
    for (const Skip& skip : active_) wanting += skip.wants_more() ? 1 : 0;
    const budget::Effort share =
        std::max(budget::for_old_skips / std::max(wanting, budget::Effort{1}), budget::Effort{1});
    budget::Effort unshared = budget::for_old_skips;
    List<Skip> waiting;
    waiting.take_all(active_);
    while (Skip* skip = waiting.pop_front()) {
        active_.push_back(*skip);
        const budget::Effort given = std::min(share, unshared);
        budget::Effort left = given;
        advance(*skip, left, true);
        unshared -= given - std::max(left, budget::Effort{0});
    }

    for (const Coroutine<>& request : std::exchange(requested_, Vector<Coroutine<>>(core_.heap))) {
        Task* task = task_of(request);
        if (task == nullptr || !task->extras().skip->requested || skip_of(*task) != nullptr) continue;
        try {
            task->skip_notes().requested = false;
            this->request(*task, true);
        } catch (...) {
            core_.report({"a skip"}, std::current_exception());
        }
    }
}

void ActiveSkips::clear() noexcept {
    while (Skip* skip = active_.first()) discard(*skip);
    requested_.clear();
}

void ActiveSkips::open_pass(Phase phase) {
    busy_ = true;
    for (Skip& skip : active_) skip.open_real_pass(phase);
    busy_ = false;
}

void ActiveSkips::finish_pass() {
    busy_ = true;
    for (Skip& skip : active_) {
        if (skip.timeline.is_in_pass()) skip.timeline.run_waiters();
    }
    for (bool woken = true; woken;) {
        core_.real_time.run_woken();
        woken = false;
        for (Skip& skip : active_) {
            if (!skip.timeline.is_in_pass() || !skip.timeline.has_woken()) continue;
            woken = true;
            skip.timeline.run_woken();
        }
    }
    for (Skip& skip : active_) skip.timeline.close_pass();
    busy_ = false;
}

void ActiveSkips::begin_frame(const FrameAdvance& by) noexcept {
    if (by.unscaled > 0) {
        recent_.advance.frames = std::max<std::uint64_t>(by.frames, 1);
        recent_.advance.unscaled = by.unscaled;
        recent_.advance.game = by.game;
        recent_.advance.game_before_scale = by.game_before_scale;
    }
    if (core_.frame.time_scale == last_scale_ && last_scale_ > 0) recent_.steady_scale = last_scale_;
    last_scale_ = core_.frame.time_scale;
    left_for_new_ = budget::for_new_skips;
    for (Skip& skip : active_) skip.begin_real_frame(by);
}

void Skip::note_new_rate(Task& member, double old_rate) noexcept {
    member.skip_notes().game_bias += game_lead(member) * (old_rate - member.scale);
    member.skip_notes().uniform_wait = 0;
    members.note_change(member);
    rates_have_changed_ = true;
}

void ActiveSkips::note_new_rate(OwnerState& owner, double old_rate) noexcept {
    owner.skip.pause = owner.skip.zero_scale = {};
    const Task* setter = reading_task(this_thread());
    const Skip* skip = setter != nullptr && setter->core == &core_ ? skip_of(*setter) : nullptr;
    if (skip == nullptr) return;
    if (owner.skip.skip != skip->id) owner.skip = {skip->id, 0};
    owner.skip.game_bias += game_lead(*setter) * (old_rate - owner.rate);
}

std::uint64_t virtual_frame(const Task& task) noexcept {
    return task.timeline->clocks.frame() + static_cast<std::uint64_t>(task.extras().skip->lead.frames);
}

double virtual_unscaled_time(const Task& task) noexcept {
    return task.timeline->clocks.now(ClockId::Unscaled) + task.extras().skip->lead.unscaled;
}

double virtual_game_time(const Task& task) noexcept {
    const OwnerState& owner = *task.owner;
    return owner.offset + (task.timeline->clocks.time() + task.extras().skip->lead.game) * owner.rate +
           task.extras().skip->game_bias;
}

}  // namespace detail

bool is_skipping() noexcept {
    const detail::Task* task = reading_task(detail::this_thread());
    if (task == nullptr || !task->extras().skip) return false;
    const detail::Skip* skip = skip_of(*task);
    return skip != nullptr ? skip->members.no_skips == 0
                           : task->extras().skip->requested && task->extras().skip->no_skips == 0;
}

NoSkip::NoSkip() noexcept {
    detail::Task* task = detail::task_of(own_.coroutine);
    if (task == nullptr) return;
    ++task->skip_notes().no_skips;
    if (detail::Skip* skip = skip_of(*task)) ++skip->members.no_skips;
}

NoSkip::~NoSkip() {
    detail::Task* task = detail::task_of(own_.coroutine);
    if (task == nullptr) return;
    --task->skip_notes().no_skips;
    if (detail::Skip* skip = skip_of(*task)) --skip->members.no_skips;
}

}  // namespace weft
