#pragma once

// What can be said of coroutines quickly: with no look at their stacks' contents or at debug information.

#include "core/core.hpp"

#include <weft/diagnostics.hpp>

namespace weft::detail {

// In double quotes, as a JSON string. Each byte that is not part of valid UTF-8 becomes U+FFFD.
std::string in_quotes(std::string_view text);

// `#3 "name"`, or `#3` with no name.
std::string title(std::uint64_t id, std::string_view name);

// "function at file:line", or the part of that which is known.
std::string to_text(const CodePlace& place);

CoroutineInfo describe(const Task& task);

struct Deadlocks {
    std::vector<std::uint64_t> stuck;  // in a cycle or waiting for one, by id in rising order
    std::vector<std::vector<std::uint64_t>> cycles;
};
Deadlocks find_deadlocks(Core& core);

}  // namespace weft::detail
