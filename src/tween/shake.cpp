#include <weft/shake.hpp>

#include "tween/maths.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

// The noise turns round at each of these, on alternate sides.
double peak(std::uint64_t seed, std::uint64_t number) noexcept {
    const auto mix = [](std::uint64_t bits) {
        for (int round = 0; round != 3; ++round) bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93 + 1;
        return bits;
    };
    const std::uint64_t own = mix(seed);
    const double height = 0.3 + 0.7 * static_cast<double>(mix(own + number) >> 11) * 0x1p-53;
    return number == 0 ? 0 : (number + (own >> 63)) % 2 == 0 ? height : -height;
}

}  // namespace

Wobble::Wobble(ClockId clock, double seconds, double frequency, std::optional<std::uint64_t> seed,
               SourceLocation where)
    : TweenProgress(clock, std::isnan(seconds) ? 0 : seconds, where),
      swings_(std::max(seconds, 0.0) * frequency),
      seed_(seed) {
    if (!(frequency > 0 && swings_ < 0x1p52))
        throw std::invalid_argument(
            "weft: shake() and punch() need a frequency above 0, and a time that makes fewer than 4e15 "
            "swings.");
}

double Wobble::value() const noexcept {
    const double t = fraction();
    if (t == 1) return 0;
    if (!seed_) return sine_of_cycles(t * swings_) * (1 - t);
    const double place = 2 * t * swings_;
    const auto before = static_cast<std::uint64_t>(place);
    const double share = easing::smoothstep(place - static_cast<double>(before));
    return (peak(*seed_, before) * (1 - share) + peak(*seed_, before + 1) * share) * (1 - t);
}

}  // namespace weft::detail
