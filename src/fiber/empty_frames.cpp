#include "fiber/empty_frames.hpp"

namespace weft::detail {

bool nothing_to_unwind(const Stack& /*stack*/) noexcept { return false; }

}  // namespace weft::detail
