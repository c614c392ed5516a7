#pragma once

// The words of the format, which docs/saving.md describes.

#include <array>
#include <string_view>

namespace weft::detail::save {

constexpr std::string_view format_name = "weft-save";

// In the order of ClockId.
constexpr std::array<std::string_view, 4> clock_names{"game", "unscaled", "real", "fixed"};
// In the order of Timer::Kind.
constexpr std::array<std::string_view, 3> timer_keys{"seconds", "frames", "t"};

}  // namespace weft::detail::save
