#pragma once

#include "fiber/context.hpp"

namespace weft::detail {

// Room for return addresses, which are added innermost first for as long as they fit.
struct Unwinding {
    std::uintptr_t* next;
    std::uintptr_t* end;
};

void unwind_caller(Unwinding& into) noexcept;

// Reads the stack of a suspended context, and writes nothing to it. Returns false on a platform where the
// way in which the switch saves its registers is not known.
bool unwind_suspended(const Context& context, Unwinding& into) noexcept;

}  // namespace weft::detail
