#pragma once

namespace weft::detail {

// Prints "weft: " and the message to stderr, and aborts. For misuse that no exception can report.
[[noreturn]] void fatal(const char* message) noexcept;

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line) noexcept;

#ifdef WEFT_ASSERTIONS
constexpr bool assertions_are_on = true;
#else
constexpr bool assertions_are_on = false;
#endif

}  // namespace weft::detail

// States what the code relies on. It is checked with -Dassertions=true, and only compiled otherwise.
#define WEFT_ASSERT(condition)                         \
    (!::weft::detail::assertions_are_on || (condition) \
         ? static_cast<void>(0)                        \
         : ::weft::detail::assertion_failed(#condition, __FILE__, __LINE__))
