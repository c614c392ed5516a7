#include "fiber/exception_state.hpp"

#include "base/assert.hpp"

#include <weft/errors.hpp>

#include <cxxabi.h>

#include <typeinfo>

#ifdef _LIBCPPABI_VERSION
// libc++abi exports this and does not declare it.
namespace __cxxabiv1 {
struct __cxa_eh_globals;
extern "C" __cxa_eh_globals* __cxa_get_globals();
}  // namespace __cxxabiv1
#endif

namespace weft::detail {

constinit const ExceptionState never_empty{nullptr, 1};

WEFT_OPAQUE ExceptionState& exception_state() noexcept {
    WEFT_SIDE_EFFECT();
    return *reinterpret_cast<ExceptionState*>(__cxxabiv1::__cxa_get_globals());
}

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
        "scripts "
        "would get each other's exceptions. Link it and weft to one shared runtime (no -static-libstdc++), "
        "or "
        "link a copy of weft into it.");
}

const char* current_exception_type() noexcept {
    const std::type_info* type = __cxxabiv1::__cxa_current_exception_type();
    return type != nullptr ? type->name() : "";
}

void leave_all_handlers() noexcept {
    while (exception_state().caught != nullptr) __cxxabiv1::__cxa_end_catch();
}

}  // namespace weft::detail
