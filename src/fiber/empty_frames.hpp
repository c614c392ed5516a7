#pragma once

#include "fiber/stack_pool.hpp"

namespace weft::detail {

// Whether an exception thrown by the calling function would reach the fiber's entry function, the outermost
// frame on `stack`, without running any code and without terminating. If so, the fiber can end on the spot and
// no program can tell. The frames of the calling function and of the entry function are not judged.
//
// It is false for everything that is unknown or doubtful, such as a caller that is not on `stack`.
[[nodiscard]] bool nothing_to_unwind(const Stack& stack) noexcept;

}  // namespace weft::detail
