#pragma once

#include "fiber/sanitizers.hpp"

// AddressSanitizer's leak check sees only the stack that each thread is on. These keep track of the others,
// each known by its low end, so that what they hold at exit is not taken for a leak.
namespace weft::detail::leak_roots {

void suspended(const sanitizers::FiberId& fiber, const void* stopped_at, void* fake_stack) noexcept;
void resumed(const void* low) noexcept;
// Returns whether a fiber was still suspended on it.
bool forget(const void* low) noexcept;

}  // namespace weft::detail::leak_roots
