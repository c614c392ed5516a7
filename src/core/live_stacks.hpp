#pragma once

#include <weft/detail/function_ref.hpp>

#include <cstddef>

namespace weft::detail {

// Gives all that matters of the stack of each coroutine and generator in the process. The parts may overlap.
// None of them may be running, and no other thread may be using weft.
void for_each_live_stack(FunctionRef<void(const void* from, const void* to)> visit) noexcept;

}  // namespace weft::detail
