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
    // A frame in which something ran, and how many coroutines and predicates did.
    void spend(const FrameStep& step, std::uint64_t steps) noexcept {
        const double seconds = std::min(step.unscaled, step.game * slowest_);
        played_ += std::min(seconds / shortest_full_frame, 1.0);
        round_ += std::max(steps, least_steps);
    }
    // Frames in which nothing ran.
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
    static constexpr std::uint64_t first_round = 50'000'000;

    double played_ = 0;  // in full frames
    double slowest_ = 1;
    std::uint64_t round_ = 0;
    std::uint64_t round_size_ = first_round;
};

}  // namespace weft::detail
