#pragma once

#include <nlohmann/json.hpp>

#include <string_view>

namespace weft::detail::save {

[[nodiscard]] bool is_utf8(std::string_view text) noexcept;

// Null if a save can hold the value, and give it back the same.
[[nodiscard]] const char* why_not_savable(const nlohmann::json& value) noexcept;
[[nodiscard]] std::string value_text(const nlohmann::json& savable);
[[nodiscard]] nlohmann::json parse_value(std::string_view text);

// nlohmann/json turns 2.5 into 2, and 300 into a byte, without a word. This compares the numbers that are in
// both.
[[nodiscard]] bool has_same_numbers(const nlohmann::json& saved, const nlohmann::json& loaded);

}  // namespace weft::detail::save
