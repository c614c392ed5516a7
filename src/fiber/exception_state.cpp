#include "fiber/exception_state.hpp"

#include <cxxabi.h>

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

void leave_all_handlers() noexcept {
    while (exception_state().caught != nullptr) __cxxabiv1::__cxa_end_catch();
}

}  // namespace weft::detail
