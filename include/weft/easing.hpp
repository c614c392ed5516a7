#pragma once

/// Curves for `tween()` and `over()`, as easings.net defines them. Each maps 0 to 0 and 1 to 1. `in_` ones
/// start slowly, `out_` ones end slowly, and `in_out_` ones do both. `back` and `elastic` overshoot. One
/// build gives the same bits on every processor.
namespace weft::easing {

double linear(double t) noexcept;      ///< Constant speed.
double smoothstep(double t) noexcept;  ///< 3t^2 - 2t^3.

double in_quad(double t) noexcept;      ///< Quadratic, at the start.
double out_quad(double t) noexcept;     ///< Quadratic, at the end.
double in_out_quad(double t) noexcept;  ///< Quadratic, at both ends.

double in_cubic(double t) noexcept;      ///< Cubic, at the start.
double out_cubic(double t) noexcept;     ///< Cubic, at the end.
double in_out_cubic(double t) noexcept;  ///< Cubic, at both ends.

double in_quart(double t) noexcept;      ///< Quartic, at the start.
double out_quart(double t) noexcept;     ///< Quartic, at the end.
double in_out_quart(double t) noexcept;  ///< Quartic, at both ends.

double in_quint(double t) noexcept;      ///< Quintic, at the start.
double out_quint(double t) noexcept;     ///< Quintic, at the end.
double in_out_quint(double t) noexcept;  ///< Quintic, at both ends.

double in_sine(double t) noexcept;      ///< A quarter of a sine wave, at the start.
double out_sine(double t) noexcept;     ///< A quarter of a sine wave, at the end.
double in_out_sine(double t) noexcept;  ///< A quarter of a sine wave, at both ends.

double in_expo(double t) noexcept;      ///< Exponential, at the start.
double out_expo(double t) noexcept;     ///< Exponential, at the end.
double in_out_expo(double t) noexcept;  ///< Exponential, at both ends.

double in_circ(double t) noexcept;      ///< A quarter of a circle, at the start.
double out_circ(double t) noexcept;     ///< A quarter of a circle, at the end.
double in_out_circ(double t) noexcept;  ///< A quarter of a circle, at both ends.

double in_back(double t) noexcept;      ///< Pulls back, at the start.
double out_back(double t) noexcept;     ///< Pulls back, at the end.
double in_out_back(double t) noexcept;  ///< Pulls back, at both ends.

double in_elastic(double t) noexcept;      ///< Springs, at the start.
double out_elastic(double t) noexcept;     ///< Springs, at the end.
double in_out_elastic(double t) noexcept;  ///< Springs, at both ends.

double in_bounce(double t) noexcept;      ///< Bounces, at the start.
double out_bounce(double t) noexcept;     ///< Bounces, at the end.
double in_out_bounce(double t) noexcept;  ///< Bounces, at both ends.

}  // namespace weft::easing
