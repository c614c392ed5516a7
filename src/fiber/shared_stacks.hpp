#pragma once

#include "fiber/context.hpp"
#include "fiber/stack_pool.hpp"

#include <vector>

// Stacks that belong to no scheduler. Any thread may call these.
namespace weft::detail::shared_stacks {

struct Use {
    Stack stack;
    const Context* driver;  // While the fiber runs, its call stack goes on there.
};

// It sits at the top of its stack, and the fiber's frames begin below it.
struct alignas(16) Lease {
    Stack stack;
    const Context* driver;
    Lease* newer;
    Lease* older;
};

Lease& acquire(std::size_t size, const Context& driver);
void release(const Lease& lease) noexcept;
void trim() noexcept;

// In order of address.
std::vector<Use> in_use();

// For a debugger or a crash handler, which cannot take the lock that guards it.
extern Lease* newest_lease;

}  // namespace weft::detail::shared_stacks
