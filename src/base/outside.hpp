#pragma once

#include <weft/errors.hpp>

#include <string_view>
#include <vector>

// What a copy of weft in a simulation shares with its host, besides fiber/memory.hpp and at_thread_exit().
// The seal replaces those that are defined as WEFT_REPLACEABLE, since a simulation may not ask the system.
namespace weft::detail {

double steady_seconds() noexcept;

// The user's calls that an address in code stands for, innermost first.
std::vector<CodePlace> find_user_calls(std::uintptr_t address);

// If the address is in the guard of one of this thread's fibers, prints which that is. If the system has said
// that the fault is an overflow, it may also be in the stack. This neither locks nor allocates.
void report_overflow(std::uintptr_t address, bool is_certain, void (*print)(std::string_view)) noexcept;

// The same in another copy of weft, while this thread is inside that.
extern constinit thread_local decltype(&report_overflow) report_other_overflow;

}  // namespace weft::detail
