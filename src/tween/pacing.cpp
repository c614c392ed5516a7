#include <weft/pacing.hpp>

#include <weft/detail/escort.hpp>
#include <weft/yield.hpp>

namespace weft {
namespace detail {
namespace {

struct WaitForDeadline : ScheduledWait {
    ClockId clock;
    double deadline;

    void park(Waker waker) const { waker.wake_at(clock, deadline); }
};

// A function of its own, so that the handle leaves nothing to unwind in the frame that waits.
WEFT_NOINLINE bool is_paused() { return this_coroutine().is_paused(); }

}  // namespace

Metronome::Metronome(ClockId clock, double period, SourceLocation where)
    : watch_(clock), period_(period), where_(where) {
    if (!(period >= 10 * deadline_tolerance * (1 - 1e-9))) {
        throw std::invalid_argument("weft: every() needs a period of at least 10 microseconds.");
    }
}

void Metronome::begin() {
    watch_.start();
    elapsed_ = 0;
    read_in_frame_ = frame();
    count_ = 0;
    advance();
}

void Metronome::advance() {
    note_progress();
    const auto count_until = [this](double elapsed) {
        elapsed_ = elapsed;
        read_in_frame_ = frame();
    };
    // Real time counts once a frame, or a body slower than the period would never let the frame end.
    const double now = watch_.elapsed();
    if (watch_.clock() != ClockId::Real || frame() != read_in_frame_) count_until(now);

    const double due = static_cast<double>(++count_) * period_;
    if (elapsed_ + deadline_tolerance >= due && !is_paused()) return check_stop();
    WaitForDeadline wait{{}, watch_.clock(), watch_.own_time_at(due)};
    done_ = !suspend_on(wait, where_);
    // Loading ends a wait that lay in the past, and the turns then go on from that one.
    if (watch_.elapsed() + period_ / 2 < due && this_escort() != nullptr) watch_.start(due);
    count_until(watch_.elapsed());
}

}  // namespace detail

TimeSlice::TimeSlice(Seconds budget) : budget_(budget.count) {
    if (!(budget_ >= 0)) throw std::invalid_argument("weft: a TimeSlice needs a budget of 0 or more.");
    if (in_coroutine()) frame_ = frame();
}

void TimeSlice::enter_frame() {
    const std::uint64_t now = frame();
    if (std::exchange(frame_, now) != now) since_ = std::chrono::steady_clock::now();
}

void TimeSlice::check(SourceLocation where) {
    detail::note_progress();
    check_stop();
    enter_frame();
    if (Seconds(std::chrono::steady_clock::now() - since_).count < budget_ || waits_are_cut_short()) return;
    yield_(where);
    enter_frame();
}

}  // namespace weft
