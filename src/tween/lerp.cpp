#include <weft/tween.hpp>

#include <cmath>
#include <cstring>

namespace weft::detail {

std::uint64_t whole_between(std::uint64_t from, std::uint64_t to, double t, std::uint64_t zero,
                            std::uint64_t highest) noexcept {
    // A double cannot hold every 64-bit number. So only the distance from the nearer end is ever one.
    if (t > 0.5) return whole_between(to, from, 1 - t, zero, highest);
    const double distance = static_cast<double>(to > from ? to - from : from - to) * std::abs(t);
    if (std::isnan(distance)) return from;
    const bool rises = (to > from) == (t > 0);
    const std::uint64_t room = rises ? highest - from : from;
    if (distance >= static_cast<double>(room)) return rises ? highest : 0;

    const auto whole = static_cast<std::uint64_t>(distance);
    const std::uint64_t reached = rises ? from + whole : from - whole;
    const double rest = distance - static_cast<double>(whole);
    const bool leaves_zero = rises ? reached >= zero : reached <= zero;
    if (rest < 0.5 || (rest == 0.5 && !leaves_zero)) return reached;
    return rises ? reached + 1 : reached - 1;
}

bool is_finite_number(long double number) noexcept { return std::isfinite(number); }

bool have_same_bytes(const void* one, const void* other, std::size_t size) noexcept {
    return std::memcmp(one, other, size) == 0;
}

void refuse_end_that_is_not_finite() {
    throw std::invalid_argument(
        "weft: a tween must begin and end at finite values, and was given NaN or infinity.");
}

double seconds_at_speed(std::initializer_list<double> differences, double speed) {
    if (!(speed > 0 && std::isfinite(speed)))
        throw std::invalid_argument("weft: a Speed must be finite and above 0, not " + std::to_string(speed) +
                                    ".");
    double squares = 0;
    for (const double difference : differences) squares += difference * difference;
    const double length = differences.size() == 1 ? std::abs(*differences.begin()) : std::sqrt(squares);
    if (!std::isfinite(length)) refuse_end_that_is_not_finite();
    return length / speed;
}

}  // namespace weft::detail
