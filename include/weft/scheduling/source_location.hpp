#pragma once

#include <weft/base/compiler.hpp>

namespace weft {

/// A line of the caller's source, for diagnostics. Functions take one as a last, defaulted parameter.
/// (`std::source_location` is missing from some compilers that weft supports.)
struct SourceLocation {
    const char* file = nullptr;  ///< Null if the place is unknown.
    int line = 0;                ///< Counted from 1.

    /// As a default argument, the place of the call.
    static constexpr SourceLocation current(const char* in_file = WEFT_CALLER_FILE(),
                                            int at_line = WEFT_CALLER_LINE()) noexcept {
        return {in_file, at_line};
    }
};

}  // namespace weft
