#include <weft/vocabulary/easing.hpp>

#include <cmath>
#include <numbers>

namespace weft::easing {
namespace {

using Curve = double (*)(double) noexcept;

double reversed(Curve in, double t) noexcept { return 1 - in(1 - t); }
double both_ways(Curve in, double t) noexcept { return t < 0.5 ? in(2 * t) / 2 : 1 - in(2 - 2 * t) / 2; }

}  // namespace

double linear(double t) noexcept { return t; }
double smoothstep(double t) noexcept { return t * t * (3 - 2 * t); }

double in_quad(double t) noexcept { return t * t; }
double in_cubic(double t) noexcept { return t * t * t; }
double in_quart(double t) noexcept { return t * t * t * t; }
double in_quint(double t) noexcept { return t * t * t * t * t; }
double in_sine(double t) noexcept { return 1 - std::sin((1 - t) * std::numbers::pi / 2); }
double in_expo(double t) noexcept { return (std::exp2(10 * t) - 1) / 1023; }
double in_circ(double t) noexcept { return 1 - std::sqrt(1 - t * t); }

double in_back(double t) noexcept {
    constexpr double pull = 1.70158;  // It dips by a tenth.
    return t * t * (t + pull * (t - 1));
}

double in_elastic(double t) noexcept {
    constexpr double period = 0.3;
    return in_expo(t) * std::cos((1 - t) * 2 * std::numbers::pi / period);
}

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
double in_out_back(double t) noexcept { return both_ways(in_back, t); }
double in_out_elastic(double t) noexcept { return both_ways(in_elastic, t); }
double in_out_bounce(double t) noexcept { return both_ways(in_bounce, t); }

}  // namespace weft::easing
