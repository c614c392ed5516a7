
#include "generator/generation.hpp"

namespace weft::detail {

void for_each_live_stack(FunctionRef<void(const void*, const void*)> visit) noexcept {
    // A coroutine that waits inside generators has stopped on the stack of the innermost.
    const auto visit_task = [visit](const Task& task) {
        const void* stopped_at = task.fiber.context.stopped_at;
        for (const GeneratorState* state = task.generator; state != nullptr;) {
            const auto& generator = static_cast<const Generation&>(*state);
            visit(stopped_at, generator.lease + 1);
            stopped_at = generator.driver.stopped_at;
            state = generator.outer;
        }
        visit(stopped_at, task.end_of_use());
    };
    for (const Inbox& inbox : Inbox::all_unlocked()) {
        for (const Task& task : inbox.core().tasks) visit_task(task);
        for (const Task& task : inbox.core().given_up) visit_task(task);
    }
    for (const auto* lease = shared_stacks::newest_lease; lease != nullptr; lease = lease->older) {
        visit(lease->body != nullptr ? lease->body->stopped_at : lease->stack.low, lease + 1);
    }
}

}  // namespace weft::detail
