#pragma once

namespace weft::detail {

// Fills `weft_debug_layout`, from which the gdb script learns its way without any debug information.
void describe_layout_once() noexcept;

}  // namespace weft::detail
