#pragma once

#include "fiber/context.hpp"
#include "fiber/stack_pool.hpp"

// The stacks of generators. They come from the pools of the process, or of a scheduler that uses the game's
// memory. One lock guards all of those, so any thread may call these.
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
    std::shared_ptr<StackPools> pools;  // null for those of the process
    const Context* body = nullptr;      // null once that has been given up
};

Lease& acquire(const std::shared_ptr<StackPools>& from, std::size_t size, const Context& driver);
void release(Lease& lease) noexcept;
// Those of the process, and `more` if that is not null.
void trim(StackPools* more) noexcept;

// In order of address.
std::vector<Use> in_use();

// For a debugger or a crash handler, which cannot take the lock that guards it.
extern Lease* newest_lease;

}  // namespace weft::detail::shared_stacks
