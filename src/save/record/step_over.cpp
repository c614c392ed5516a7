// step_over() and step_tween(). Their time is a sum of the frames' lengths, and no difference of clock
// readings, so that a load repeats it to the last bit.

#include "save/record/record.hpp"

#include <weft/waits.hpp>

#include <cmath>

namespace weft::detail::save {
namespace {

// Ties a Sweep to the calling coroutine's clock while it lives. The time that has passed stays in the Sweep.
class Sweeping : Pinned {
public:
    Sweeping(Sweep& sweep, ClockId clock) : sweep_(sweep) {
        sweep.read_at = own_time(clock);
        sweep.clock = clock;
        sweep.coroutine = this_coroutine();
    }
    ~Sweeping() {
        sweep_.since = sweep_.since_now();
        if (sweep_.is_tween && in_coroutine()) drop_write_right();
        sweep_.coroutine = {};
    }

    void catch_up() {
        std::tie(sweep_.elapsed, sweep_.rest) = sweep_.plus(sweep_.since_now());
        sweep_.since = 0;
        sweep_.read_at = own_time(sweep_.clock);
    }

private:
    Sweep& sweep_;
};

struct TweenSleep : ScheduledWait {
    void park(OpenWait wait) const {
        wake_after_tween(wait, clock, 0, tween->ask, &tween->each_frame, tween->frame_size);
    }

    ClockId clock;
    const Step::Tween* tween;
};

// The wait of a step_over is a timer, so that a load repeats its place among the others.
bool wait_a_turn(Step& step, ClockId clock, const Step::Tween* tween, SourceLocation where) {
    const WaitForFrames frame(1);
    const WaitForFixedUpdate fixed_step;
    const TweenSleep sleep{{}, clock, tween};
    SavedWait saved(step, tween != nullptr          ? WaitRef(sleep)
                          : clock == ClockId::Fixed ? WaitRef(fixed_step)
                                                    : WaitRef(frame));
    return suspend_on(saved, where);
}

WEFT_ALWAYS_INLINE double advance_by(Sweep& sweep, double seconds, double now) noexcept {
    const auto [elapsed, rest] = sweep.plus(seconds);
    if (elapsed + deadline_tolerance >= sweep.length) return 1;
    sweep.elapsed = elapsed;
    sweep.rest = rest;
    sweep.read_at = now;
    return sweep.t = std::max(elapsed / sweep.length, sweep.t);
}

WEFT_NOINLINE double advance_after_gap(Sweep& sweep, double now) noexcept {
    const double fraction = advance_by(sweep, sweep.since_now(), now);
    if (fraction != 1) sweep.since = 0;
    return fraction;
}

}  // namespace

double Step::Paced::advance() noexcept {
    const double now = pace.elapsed();
    const double delta = pace.clock->delta * pace.rate;
    if (sweep->since != 0 || std::abs(now - sweep->read_at - delta) > 1e-14 * (now + 1e3)) [[unlikely]]
        return advance_after_gap(*sweep, now);
    return advance_by(*sweep, delta, now);
}

bool Step::run_tween(ClockId clock, double seconds, const Tween& tween, SourceLocation where) {
    const Sweep* saved = is_resumed_ ? node_->sweep.get() : nullptr;
    // The caller may have worked its length out from the value, which has moved since.
    if (saved != nullptr && saved->length >= 0) seconds = saved->length;
    take_write_right(tween.value, tween.size, tween.can_have_holes,
                     tween.is_lost      ? lost_right
                     : saved != nullptr ? saved->holes
                                        : 0);
    const Coroutine<> self = this_coroutine();
    bool is_whole = false;
    run_over(
        clock, seconds, [&](double t) { tween.write(t, is_whole = holes_in_write_right(self) == 0); }, &tween,
        where);
    return is_whole;
}

void Step::run_over(ClockId clock, double seconds, FunctionRef<void(double)> each, const Tween* tween,
                    SourceLocation where) {
    if (std::isnan(seconds)) throw std::invalid_argument("weft: a step was given NaN seconds.");
    seconds = std::clamp(seconds, 0.0, 1e300);
    Sweep unrecorded;
    const bool goes_on = is_resumed_ && node_->sweep != nullptr;
    if (!goes_on && node_ != nullptr) {
        if (is_catching_up()) wait_until_live("came to step '" + path() + "', which was of another kind");
        node_->sweep = std::make_unique<Sweep>();
    }
    Sweep& sweep = node_ != nullptr ? *node_->sweep : unrecorded;
    if (!goes_on) {
        sweep.elapsed = take_time_left(clock);
        sweep.t = first_fraction(clock, sweep.elapsed, seconds);
        sweep.in_turn = true;
    }
    sweep.is_tween = tween != nullptr;
    if (tween != nullptr) tween->each_frame = {{}, &sweep};
    Sweeping sweeping(sweep, clock);
    for (;;) {
        if (sweep.in_turn) {
            is_resumed_ = false;
            each(sweep.t);
            if (sweep.t == 1) return;
            if (tween == nullptr) begin_turn();
            sweep.in_turn = false;
        }
        const bool is_patched = goes_on && sweep.length != seconds;
        const double before = is_resumed_ || tween != nullptr ? 0 : sweep.elapsed + sweep.since_now();
        if (!is_patched) sweep.length = seconds;
        // A tween of version 1 has no length, and takes its first frame as a step_over does.
        const bool has_waited = wait_a_turn(*this, clock, is_patched ? nullptr : tween, where);
        if (is_catching_up()) wait_until_live("went on with step '" + path() + "'");
        if (is_patched) {
            sweep.elapsed = sweep.t * seconds;
            sweep.rest = 0;
            sweep.length = seconds;
        }
        sweeping.catch_up();
        sweep.t = has_waited ? std::max(next_fraction(clock, before, sweep.elapsed, seconds), sweep.t) : 1;
        sweep.in_turn = true;
    }
}

}  // namespace weft::detail::save
