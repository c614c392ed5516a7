#include "core/clocks.hpp"

#include "base/outside.hpp"

#include <array>
#include <cmath>

#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "weft's clocks need exact doubles, which x87 does not give: compile with -msse2 -mfpmath=sse"
#endif

namespace weft::detail {

extern "C" void weft_RealTime() noexcept {}

WEFT_REPLACEABLE double steady_seconds() noexcept {
    return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count;
}

void ExactSum::add_times(double amount, double times) noexcept {
    const double rounded = amount * times;
    add(rounded);
    add(std::fma(amount, times, -rounded));
}

double checked_scale(double scale) {
    if (scale >= 0 && scale <= largest_scale) return scale;
    throw std::invalid_argument("weft: a time scale must be from 0 to 1e6, not " + std::to_string(scale) +
                                ".");
}

Clocks::Clocks(double fixed_delta, std::uint64_t frame, double game, double unscaled,
               double unstepped) noexcept
    : frame_(frame),
      game_(game),
      unscaled_(unscaled),
      fixed_(game),
      fixed_delta_(fixed_delta),
      step_delta_(fixed_delta) {
    fixed_.add(-unstepped);
}

void Clocks::advance(const FrameAdvance& by) noexcept {
    frame_ += by.frames;
    game_.add(by.game);
    unscaled_.add(by.unscaled);
    if (by.exactly_to >= 0) {
        if (game_.value() == unscaled_.value()) game_ = ExactSum(by.exactly_to);
        unscaled_ = ExactSum(by.exactly_to);
    }
    game_delta_ = by.game;
    unscaled_delta_ = by.unscaled;
    in_step_ = false;
    if (by.most_stepped >= 0) {
        drop_steps(std::max(1.0, std::floor((by.most_stepped + deadline_tolerance) / fixed_delta_)));
    }
}

void Clocks::pass_over(const FrameAdvance& by, std::uint64_t count) noexcept {
    frame_ += by.frames * count;
    game_.add_times(by.game, static_cast<double>(count));
    unscaled_.add_times(by.unscaled, static_cast<double>(count));
    drop_steps(0);
}

void Clocks::drop_steps(double kept) noexcept {
    const double due = std::floor(unstepped() / fixed_delta_);
    if (due > kept) fixed_.add_times(fixed_delta_, due - kept);
}

void Clocks::imitate_steps(double length, double backlog) noexcept {
    fixed_delta_ = length;
    if (unstepped() < 0 || unstepped() >= backlog + length)
        slack_ -= std::floor(unstepped() / length) * length;
}

void Clocks::hold_real(bool held) noexcept {
    if (held != real_held_) real_lead_ += held ? steady_seconds() : -steady_seconds();
    real_held_ = held;
}

double Clocks::real_now() const noexcept { return real_held_ ? real_lead_ : steady_seconds() + real_lead_; }

Phase Phases::add(std::string_view name) {
    const auto index = static_cast<std::uint32_t>(built_in + added_.size());
    if (index > UINT16_MAX) throw LimitError("weft: a scheduler may have at most 65536 phases.");
    added_.push_back({String(name, added_.get_allocator()), Phase::Update});
    return at(index);
}

std::uint32_t Phases::checked_index_of(Phase phase) const {
    if (is_built_in(phase) || phase.scheduler_ == scheduler_) return phase.index_;
    throw UsageError("weft: a phase was used with another scheduler than the one whose add_phase() made it.");
}

std::string_view Phases::name_of(Phase phase) const {
    constexpr std::array<std::string_view, built_in> names{"FixedUpdate", "Update", "LateUpdate",
                                                           "EndOfFrame"};
    const std::uint32_t index = checked_index_of(phase);
    return index < built_in ? names[index]
                            : std::string_view(std::next(added_.begin(), index - built_in)->name);
}

void Phases::note_run(Phase phase, Phase last_built_in) {
    if (!is_built_in(phase))
        std::next(added_.begin(), checked_index_of(phase) - built_in)->follows = last_built_in;
}

}  // namespace weft::detail
