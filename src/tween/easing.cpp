#include <weft/easing.hpp>

#include "tween/maths.hpp"

namespace weft::easing {
namespace {

using Curve = double (*)(double) noexcept;

double reversed(Curve in, double t) noexcept { return 1 - in(1 - t); }
double both_ways(Curve in, double t) noexcept { return t < 0.5 ? in(2 * t) / 2 : 1 - in(2 - 2 * t) / 2; }

double back(double t, double pull) noexcept { return t * t * (t + pull * (t - 1)); }
double elastic(double t, double period) noexcept {
    return in_expo(t) * detail::sine_of_cycles((1 - t) / period + 0.25);
}

constexpr double pull_of_a_tenth = 1.70158;

// The two curves that overshoot have other constants where they do so at both ends.
double half_of_back(double t) noexcept { return back(t, 1.525 * pull_of_a_tenth); }
double half_of_elastic(double t) noexcept { return elastic(t, 0.45); }

}  // namespace

double linear(double t) noexcept { return t; }
double smoothstep(double t) noexcept { return t * t * (3 - 2 * t); }

double in_quad(double t) noexcept { return t * t; }
double in_cubic(double t) noexcept { return t * t * t; }
double in_quart(double t) noexcept { return t * t * t * t; }
double in_quint(double t) noexcept { return t * t * t * t * t; }
double in_sine(double t) noexcept { return 1 - detail::sine_of_cycles((1 - t) / 4); }
double in_expo(double t) noexcept { return t == 0 ? 0 : detail::power_of_two(10 * (t - 1)); }
double in_circ(double t) noexcept { return 1 - std::sqrt(1 - t * t); }
double in_back(double t) noexcept { return back(t, pull_of_a_tenth); }
double in_elastic(double t) noexcept { return elastic(t, 0.3); }

// A fall, and three hops that each reach a quarter of the height before. Time runs in units of the fall.
double out_bounce(double t) noexcept {
    double time = t * 2.75;
    double half_hop = 1;
    while (time > half_hop && half_hop > 0.125) {
        time -= 1.5 * half_hop;
        half_hop /= 2;
    }
    return 1 - (half_hop * half_hop - time * time);
}

double in_bounce(double t) noexcept { return reversed(out_bounce, t); }

double out_quad(double t) noexcept { return reversed(in_quad, t); }
double out_cubic(double t) noexcept { return reversed(in_cubic, t); }
double out_quart(double t) noexcept { return reversed(in_quart, t); }
double out_quint(double t) noexcept { return reversed(in_quint, t); }
double out_sine(double t) noexcept { return reversed(in_sine, t); }
double out_expo(double t) noexcept { return reversed(in_expo, t); }
double out_circ(double t) noexcept { return reversed(in_circ, t); }
double out_back(double t) noexcept { return reversed(in_back, t); }
double out_elastic(double t) noexcept { return reversed(in_elastic, t); }

double in_out_quad(double t) noexcept { return both_ways(in_quad, t); }
double in_out_cubic(double t) noexcept { return both_ways(in_cubic, t); }
double in_out_quart(double t) noexcept { return both_ways(in_quart, t); }
double in_out_quint(double t) noexcept { return both_ways(in_quint, t); }
double in_out_sine(double t) noexcept { return both_ways(in_sine, t); }
double in_out_expo(double t) noexcept { return both_ways(in_expo, t); }
double in_out_circ(double t) noexcept { return both_ways(in_circ, t); }
double in_out_back(double t) noexcept { return both_ways(half_of_back, t); }
double in_out_elastic(double t) noexcept { return both_ways(half_of_elastic, t); }
double in_out_bounce(double t) noexcept { return both_ways(in_bounce, t); }

}  // namespace weft::easing
