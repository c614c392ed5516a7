#include "base/assert.hpp"

#include <cstdio>
#include <cstdlib>

namespace weft::detail {

void fatal(const char* message) noexcept {
    std::fprintf(stderr, "weft: %s\n", message);
    std::abort();
}

void assertion_failed(const char* condition, const char* file, int line) noexcept {
    std::fprintf(stderr, "weft: %s:%d: `%s` does not hold. This is a fault in weft.\n", file, line,
                 condition);
    std::abort();
}

}  // namespace weft::detail
