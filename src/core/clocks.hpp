#pragma once

#include <weft/detail/memory.hpp>
#include <weft/time.hpp>

#include <algorithm>
#include <list>

namespace weft::detail {

// A running total that loses nothing to rounding, however small the steps are beside it.
class ExactSum {
public:
    explicit ExactSum(double start = 0) noexcept : high_(start) {}

    [[nodiscard]] double value() const noexcept { return high_; }
    [[nodiscard]] double minus(const ExactSum& other) const noexcept {
        return (high_ - other.high_) + (low_ - other.low_);
    }

    // A negative amount must be no larger than the total.
    void add(double amount) noexcept {
        const double sum = high_ + amount;
        const double lost = low_ + (std::min(high_, amount) - (sum - std::max(high_, amount)));
        high_ = sum + lost;
        low_ = lost - (high_ - sum);
    }

    // The same as adding `amount` so many times.
    void add_times(double amount, double times) noexcept;

private:
    double high_;
    double low_ = 0;
};

// How far one frame moves the clocks.
struct FrameAdvance {
    std::uint64_t frames = 1;
    double unscaled = 1.0 / 60;
    double game = 1.0 / 60;
    double game_before_scale = 1.0 / 60;
    double most_stepped = -1;  // If not negative, fixed steps beyond this much game time are dropped.
    double exactly_to = -1;    // If not negative, what the unscaled clock must then read.
};

constexpr double largest_scale = 1e6;  // Beyond it, one frame's fixed steps would amount to a hang.

// Throws std::invalid_argument for a time scale that is out of range.
double checked_scale(double scale);

// The clocks of one timeline.
class Clocks {
public:
    static constexpr double shortest_step = 1e-5;
    // Beyond this many seconds (126 years), a double no longer holds a time to within the tolerance.
    static constexpr double last_time = 4e9;
    static constexpr std::uint64_t last_frame = std::uint64_t{1} << 53;

    explicit Clocks(double fixed_delta) noexcept : fixed_delta_(fixed_delta), step_delta_(fixed_delta) {}

    Clocks(double fixed_delta, std::uint64_t frame, double game, double unscaled, double unstepped) noexcept;
    [[nodiscard]] double since_last_step() const noexcept { return game_.minus(fixed_); }

    void advance(const FrameAdvance& by) noexcept;
    // The same as `count` frames in which nothing runs.
    void pass_over(const FrameAdvance& by, std::uint64_t count) noexcept;
    // For virtual frames, which take no real time but must seem to.
    void advance_real(double seconds) noexcept { real_lead_ += seconds; }
    // Stops the real clock, so that the time which virtual frames take to compute has no bearing on their
    // result.
    void hold_real(bool held) noexcept;

    [[nodiscard]] bool step_is_due() const noexcept { return unstepped() >= fixed_delta_; }
    [[nodiscard]] double until_next_step() const noexcept { return fixed_delta_ - unstepped(); }
    void begin_step(double dt) noexcept {
        fixed_.add(dt);
        step_delta_ = dt;
        in_step_ = true;
    }
    // Takes the fixed steps over from an engine that makes its own, at this length. Game time that the engine
    // has left unstepped stays so, except for the `backlog` that it would still have stepped in this frame.
    void imitate_steps(double length, double backlog) noexcept;
    void end_step() noexcept { in_step_ = false; }
    // Passes over the steps that are due, all but the last `kept`, without running them.
    void drop_steps(double kept) noexcept;

    [[nodiscard]] double now(ClockId clock) const noexcept {
        if (clock == ClockId::Game) [[likely]]
            return game_.value();
        return clock == ClockId::Real ? real_now() : (clock == ClockId::Fixed ? fixed_ : unscaled_).value();
    }

    [[nodiscard]] std::uint64_t frame() const noexcept { return frame_; }
    [[nodiscard]] double time() const noexcept { return in_step_ ? fixed_.value() : game_.value(); }
    [[nodiscard]] double delta() const noexcept { return in_step_ ? step_delta_ : game_delta_; }
    [[nodiscard]] double unscaled_delta() const noexcept { return unscaled_delta_; }
    [[nodiscard]] double fixed_delta() const noexcept { return fixed_delta_; }

private:
    [[nodiscard]] double real_now() const noexcept;
    [[nodiscard]] double unstepped() const noexcept { return game_.minus(fixed_) + slack_; }

    std::uint64_t frame_ = 0;
    ExactSum game_;
    ExactSum unscaled_;
    ExactSum fixed_;
    double game_delta_ = 0;
    double unscaled_delta_ = 0;
    double fixed_delta_;
    double step_delta_;
    double slack_ = deadline_tolerance;
    double real_lead_ = 0;
    bool real_held_ = false;
    bool in_step_ = false;
};

// A scheduler's phases: the four that are built in, and those that its host has added.
class Phases {
public:
    struct Added {
        String name;
        Phase follows;  // the built-in phase after which the engine last ran it
    };
    static constexpr std::uint32_t built_in = 4;

    Phases(std::uint32_t scheduler, Heap* heap) noexcept : scheduler_(scheduler), added_(heap) {}

    static constexpr std::uint32_t index_of(Phase phase) noexcept { return phase.index_; }
    static constexpr bool is_built_in(Phase phase) noexcept { return phase.scheduler_ == 0; }
    [[nodiscard]] Phase at(std::uint32_t index) const noexcept {
        return {index, index < built_in ? 0 : scheduler_};
    }

    Phase add(std::string_view name);
    [[nodiscard]] const std::list<Added, Allocator<Added>>& added() const noexcept { return added_; }

    // These throw UsageError for another scheduler's phase.
    [[nodiscard]] std::uint32_t checked_index_of(Phase phase) const;
    [[nodiscard]] std::string_view name_of(Phase phase) const;
    void note_run(Phase phase, Phase last_built_in);

private:
    std::uint32_t scheduler_;
    std::list<Added, Allocator<Added>> added_;  // A list, so that the names never move.
};

}  // namespace weft::detail
