#include "fiber/exception_state.hpp"

#include "base/assert.hpp"

#include <weft/errors.hpp>

namespace weft::detail {

constinit const ExceptionState never_empty{.uncaught = 1};

// A switch sets aside the exceptions of one runtime only. The refusal is no exception, since one that is
// thrown by one runtime and caught by another leaves both with a wrong count for good.
void require_same_runtime(int (*count_uncaught)() noexcept) noexcept {
    if (count_uncaught == &std::uncaught_exceptions) [[likely]]
        return;
    // One function can have two addresses, as on Windows. So see whether it reads weft's count.
    ExceptionState& state = exception_state();
    const int before = count_uncaught();
    ++state.uncaught;
    const int after = count_uncaught();
    --state.uncaught;
    if (after != before) return;
    fatal(
        "a coroutine or a generator was made by a library that has its own copy of the C++ runtime, so "
        "scripts would get each other's exceptions. Link it and weft to one shared runtime (no "
        "-static-libstdc++), or link a copy of weft into it.");
}

}  // namespace weft::detail
