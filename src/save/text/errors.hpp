#pragma once

// The exceptions that a save can give back: those whose type is standard, or weft's, and has only a message.

#include <exception>
#include <string>
#include <string_view>

namespace weft::detail::save {

// In a catch block: JSON for the exception, and its message.
[[nodiscard]] std::string current_error_text();
[[nodiscard]] std::string current_error_message();

// Whether both are from one throw. In the MSVC ABI: whether they have one type and message.
[[nodiscard]] bool is_same_error(const std::exception_ptr& one, const std::exception_ptr& other) noexcept;

// Throws what the text stands for. If that is of another type, it gives its message.
[[nodiscard]] std::string throw_saved_error(std::string_view text);

}  // namespace weft::detail::save
