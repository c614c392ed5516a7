#pragma once

#include <cstdint>
#include <string_view>

namespace weft::detail {

// If the address is in the guard of one of this thread's fibers, prints which that is. If the system has said
// that the fault is an overflow, it may also be in the stack. This neither locks nor allocates.
void report_overflow(std::uintptr_t address, bool is_certain, void (*print)(std::string_view)) noexcept;

// The same in another copy of weft, while this thread is inside that.
extern constinit thread_local decltype(&report_overflow) report_other_overflow;

}  // namespace weft::detail
