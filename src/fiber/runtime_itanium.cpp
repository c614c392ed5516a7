// The exception state of the runtimes of g++ and clang.

#ifndef _MSC_VER

#include "fiber/exception_state.hpp"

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

WEFT_OPAQUE ExceptionState& exception_state() noexcept {
    WEFT_SIDE_EFFECT();
    return *reinterpret_cast<ExceptionState*>(__cxxabiv1::__cxa_get_globals());
}

const char* current_exception_type() noexcept {
    const std::type_info* type = __cxxabiv1::__cxa_current_exception_type();
    return type != nullptr ? type->name() : "";
}

void leave_all_handlers() noexcept {
    while (exception_state().caught != nullptr) __cxxabiv1::__cxa_end_catch();
}

}  // namespace weft::detail

#endif
