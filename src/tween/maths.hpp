#pragma once

// The C library chooses its sin() and exp2() by the processor, and they differ in their last bits. These use
// only arithmetic, so one build gives the same values everywhere.

#include <cmath>
#include <numbers>

namespace weft::detail {

// sin(2 pi cycles)
inline double sine_of_cycles(double cycles) noexcept {
    const double halves = std::floor(2 * cycles + 0.5);
    const double angle = (2 * cycles - halves) * std::numbers::pi;
    if (std::abs(2 * cycles - halves) == 0.5) return (angle > 0) == (std::fmod(halves, 2) == 0) ? 1 : -1;
    double sum = 1;
    for (int power = 21; power > 1; power -= 2) sum = 1 - sum * angle * angle * (1.0 / (power * (power - 1)));
    return std::fmod(halves, 2) == 0 ? sum * angle : -sum * angle;
}

inline double power_of_two(double exponent) noexcept {
    if (!(std::abs(exponent) < 2000)) return exponent < 0 ? 0 : exponent * HUGE_VAL;
    const double whole = std::floor(exponent + 0.5);
    const double rest = (exponent - whole) * std::numbers::ln2;
    double sum = 1;
    for (int power = 13; power != 0; --power) sum = 1 + sum * rest * (1.0 / power);
    return std::ldexp(sum, static_cast<int>(whole));
}

}  // namespace weft::detail
