// Its time is a sum of the frames' lengths, and no difference of clock readings, so that a load repeats it to
// the last bit. Its wait is a timer, so that a load repeats its place among the others too.

#include "save/record.hpp"

#include <weft/tween.hpp>
#include <weft/waits.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail::save {
namespace {

// A coroutine's time in the step. What has passed stays in the sweep when it leaves.
class Sweeping {
public:
    Sweeping(Sweep& sweep, ClockId clock) : sweep_(sweep) {
        sweep.read_at = own_time(clock);
        sweep.clock = clock;
        sweep.coroutine = this_coroutine();
    }
    Sweeping(const Sweeping&) = delete;
    Sweeping& operator=(const Sweeping&) = delete;
    ~Sweeping() {
        sweep_.since = sweep_.since_now();
        sweep_.coroutine = {};
    }

    // As the scheduler's clocks do, this loses nothing to rounding.
    void catch_up() {
        const double step = sweep_.since_now();
        const double sum = sweep_.elapsed + step;
        const double lost =
            sweep_.rest + (std::min(sweep_.elapsed, step) - (sum - std::max(sweep_.elapsed, step)));
        sweep_.elapsed = sum + lost;
        sweep_.rest = lost - (sweep_.elapsed - sum);
        sweep_.since = 0;
        sweep_.read_at = own_time(sweep_.clock);
    }

private:
    Sweep& sweep_;
};

bool wait_a_turn(Step& step, ClockId clock, SourceLocation where) {
    const WaitForFrames frame(1);
    const WaitForFixedUpdate fixed_step;
    SavedWait saved(step, clock == ClockId::Fixed ? WaitRef(fixed_step) : WaitRef(frame));
    return suspend_on(saved, where);
}

}  // namespace

void Step::run_over(ClockId clock, double seconds, const std::function<void(double)>& each,
                    SourceLocation where, bool is_tween) {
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
    sweep.is_tween = is_tween;
    Sweeping sweeping(sweep, clock);
    for (;;) {
        if (sweep.in_turn) {
            is_resumed_ = false;
            each(sweep.t);
            if (sweep.t == 1) return;
            begin_turn();
            sweep.in_turn = false;
        }
        const bool is_patched = goes_on && sweep.length != seconds;
        const double before = is_resumed_ ? 0 : sweep.elapsed + sweep.since_now();
        if (!is_patched) sweep.length = seconds;
        const bool has_waited = wait_a_turn(*this, clock, where);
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
