#pragma once

// The exceptions that a save can give back: those whose type is standard, or weft's, and has only a message.

#include <string>
#include <string_view>

namespace weft::detail::save {

// In a catch block: JSON for the exception, and its message.
[[nodiscard]] std::string current_error_text();
[[nodiscard]] std::string current_error_message();

// Throws what the text stands for. If that is of another type, it gives its message.
[[nodiscard]] std::string throw_saved_error(std::string_view text);

}  // namespace weft::detail::save
