#pragma once

#include <weft/tween.hpp>

#include <optional>

namespace weft {

/// Options for `shake()`.
struct ShakeOptions {
    std::uint64_t seed = 0;  ///< The same seed gives the same shake.
    double frequency = 15;   ///< How often it goes there and back in a second.
};

/// Options for `punch()`.
struct PunchOptions {
    double frequency = 5;  ///< How often it swings there and back in a second.
};

namespace detail {

class Wobble : public TweenProgress {
public:
    Wobble(ClockId clock, double seconds, double frequency, std::optional<std::uint64_t> seed,
           SourceLocation where);

    [[nodiscard]] double value() const noexcept;

private:
    double swings_;
    std::optional<std::uint64_t> seed_;
};

}  // namespace detail

/// A loop that runs as `over()` does, and gives a noise within 1 of 0 that fades, and ends on exactly 0:
/// `for (double by : shake(0.4)) camera.offset = 12 * by;`. It has one shape at any frame rate. Throws
/// `std::invalid_argument` unless the time is finite, and the frequency finite and above 0.
template <ClockType Clock = GameTime>
[[nodiscard]] auto shake(Seconds time, ShakeOptions options = {},
                         SourceLocation where = SourceLocation::current()) {
    return detail::Loop(
        detail::Wobble(detail::use_clock<Clock>(), time.count, options.frequency, options.seed, where));
}

/// The same for a swing, which first goes above 0: `for (double by : punch(0.3)) scale = 1 + 0.2 * by;`.
template <ClockType Clock = GameTime>
[[nodiscard]] auto punch(Seconds time, PunchOptions options = {},
                         SourceLocation where = SourceLocation::current()) {
    return detail::Loop(detail::Wobble(detail::use_clock<Clock>(), time.count, options.frequency, {}, where));
}

}  // namespace weft
