#pragma once

#include <weft/errors.hpp>

#include <cstdint>
#include <vector>

// What weft asks of the world outside, besides fiber/memory.hpp and at_thread_exit(). Those that are defined
// as WEFT_REPLACEABLE are defined again by a simulation's seal, which may not depend on that world.
namespace weft::detail {

double steady_seconds() noexcept;

// The user's calls that an address in code stands for, innermost first.
std::vector<CodePlace> find_user_calls(std::uintptr_t address);

}  // namespace weft::detail
