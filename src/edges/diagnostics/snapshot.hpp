#pragma once

#include "edges/diagnostics/call_stack.hpp"
#include "edges/diagnostics/describe.hpp"
#include "edges/diagnostics/symbols.hpp"

namespace weft::detail {

// All that can be said of a scheduler's coroutines. It is valid until the scheduler next runs anything.
class Snapshot {
public:
    struct Calls {
        std::vector<const CodePlace*> places;  // outside weft and the standard library, innermost first
        bool whole;
    };

    // Oldest first.
    std::vector<CoroutineInfo> describe_all(TaskSet& set, const Deadlocks& deadlocks);
    Calls calls_of(Task& task);

private:
    CodePlace start_of(const Task& task, const std::vector<CoroutineInfo>& older);

    CallStacks stacks_;
    Symbols symbols_;
};

}  // namespace weft::detail
