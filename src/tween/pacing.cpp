#include <weft/pacing.hpp>

#include <weft/yield.hpp>

namespace weft {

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
