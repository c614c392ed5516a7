#include "base/assert.hpp"

#include <weft/errors.hpp>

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

void throw_usage_error(const char* message) { throw UsageError(message); }
void throw_no_value(const char* message) { throw NoValue(message); }

std::exception_ptr thrown_by(FunctionRef<void()> function) noexcept {
    try {
        return function(), nullptr;
    } catch (...) {
        return std::current_exception();
    }
}

std::exception_ptr abandoned_error(const char* what) noexcept {
    return thrown_by([what] {
        throw WaitAbandoned(std::string("weft: ") + what +
                            " was destroyed while a coroutine waited on it. Catch weft::WaitAbandoned, or "
                            "stop the waiter first.");
    });
}

}  // namespace weft::detail
