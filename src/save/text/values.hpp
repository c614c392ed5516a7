#pragma once

// What is asked of the text of a value. It must be valid JSON.

#include <exception>
#include <string>
#include <string_view>

namespace weft::detail::save {

[[nodiscard]] bool is_utf8(std::string_view text);
[[nodiscard]] bool nests_too_deep(std::string_view value) noexcept;

// nlohmann/json turns 2.5 into 2, 300 into a byte, and an unknown name into an enum's first, without a word.
// `loaded` may have members that `saved` has not.
[[nodiscard]] bool comes_back_whole(std::string_view saved, std::string_view loaded, bool may_lose_members);

// Its beginning, for a message.
[[nodiscard]] std::string brief(std::string_view text);

// A save can give back an exception whose type is standard, or weft's, and has only a message.
// In a catch block: JSON for the exception, and its message.
[[nodiscard]] std::string current_error_text();
[[nodiscard]] std::string current_error_message();

// Whether both are from one throw. In the MSVC ABI: whether they have one type and message.
[[nodiscard]] bool is_same_error(const std::exception_ptr& one, const std::exception_ptr& other) noexcept;

// Throws what the text stands for. If that is of another type, it gives its message.
[[nodiscard]] std::string throw_saved_error(std::string_view text);

}  // namespace weft::detail::save
