#pragma once

#include "fiber/shared_stacks.hpp"
#include "scheduling/task/task.hpp"

#include <vector>

namespace weft::detail {

struct CallStack {
    static constexpr std::size_t most_frames = 256;

    std::vector<std::uintptr_t> return_addresses;  // innermost first
    bool whole = true;
};

class CallStacks {
public:
    // Empty, and not whole, for a coroutine that has called into other code which is running now.
    CallStack of(Task& task) const;

private:
    // Null unless the address is on a generator's stack.
    [[nodiscard]] const Context* driver_of(const void* address) const noexcept;

    std::vector<shared_stacks::Use> generators_ = shared_stacks::in_use();
};

}  // namespace weft::detail
