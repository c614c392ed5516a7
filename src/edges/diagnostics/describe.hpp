#pragma once

// What can be said of coroutines quickly: with no look at their stacks' contents or at debug information.

#include "scheduling/host/core.hpp"

#include <weft/edges/diagnostics.hpp>

namespace weft::detail {

CoroutineInfo describe(const Task& task);

struct Deadlocks {
    std::vector<std::uint64_t> stuck;  // in a cycle or waiting for one, by id in rising order
    std::vector<std::vector<std::uint64_t>> cycles;
};
Deadlocks find_deadlocks(TaskSet& set);

}  // namespace weft::detail
