#pragma once

#include "scheduling/wait/clocks.hpp"

#include <algorithm>

namespace weft::detail {

// Bounds the work of a skip. No one can tell whether a script ends, so one is taken for endless only after a
// million busy frames that also make up hours of play on its slowest clock.
//
// The work is done in rounds, so that the game never hangs: a long first one, then a short one in each frame.
class SkipBudget {
public:
    static constexpr double most_frames = 1'000'000;

    void note_rate(double rate) noexcept {
        if (rate != 0) slowest_ = std::min(slowest_, rate);
    }
    // A frame that was run, and how many coroutines and predicates ran in it. A few empty ones lead up to
    // each deadline. Any more are paid for, since the deadline may never come.
    void spend(std::uint64_t steps) noexcept {
        empty_in_a_row_ = steps == 0 ? empty_in_a_row_ + 1 : 0;
        if (steps != 0 || empty_in_a_row_ > free_empty_frames) round_ += std::max(steps, least_steps);
    }
    // A frame in which a coroutine ran.
    void note_busy_frame(const FrameStep& step) noexcept {
        const double seconds = std::min(step.unscaled, step.game * slowest_);
        played_ += std::min(seconds / shortest_full_frame, 1.0);
    }
    // Frames that were passed over.
    void spend_idle(std::uint64_t frames) noexcept { round_ += frames * least_steps; }

    [[nodiscard]] bool round_is_half_over() const noexcept { return round_ >= round_size_ / 2; }
    [[nodiscard]] bool round_is_over() const noexcept { return round_ >= round_size_; }
    [[nodiscard]] std::uint64_t idle_frames_left() const noexcept {
        return (round_size_ - round_) / least_steps;
    }
    [[nodiscard]] bool is_spent() const noexcept { return played_ >= most_frames; }

    void begin_short_round() noexcept {
        round_ = 0;
        round_size_ = first_round / 100;
    }

private:
    static constexpr double shortest_full_frame = 1.0 / 250;
    static constexpr std::uint64_t least_steps = 50;
    static constexpr std::uint64_t free_empty_frames = 16;
    static constexpr std::uint64_t first_round = 50'000'000;

    double played_ = 0;  // in full frames
    double slowest_ = 1;
    std::uint64_t empty_in_a_row_ = 0;
    std::uint64_t round_ = 0;
    std::uint64_t round_size_ = first_round;
};

}  // namespace weft::detail
