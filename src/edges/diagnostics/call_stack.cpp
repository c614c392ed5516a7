#include "edges/diagnostics/call_stack.hpp"

#include "fiber/unwinding.hpp"
#include "scheduling/run/switching.hpp"

#include <algorithm>

namespace weft::detail {

const Context* CallStacks::driver_of(const void* address) const noexcept {
    const auto above =
        std::ranges::upper_bound(generators_, address, std::less<const void*>(),
                                 [](const shared_stacks::Use& use) -> const void* { return use.stack.low; });
    if (above == generators_.begin()) return nullptr;
    return std::prev(above)->stack.contains(address) ? std::prev(above)->driver : nullptr;
}

CallStack CallStacks::of(Task& task) const {
    if (task.is(RunState::Displaced)) return {{}, false};
    std::vector<std::uintptr_t> found(CallStack::most_frames + 1);
    Unwinding unwinding{found.data(), found.data() + found.size()};
    bool whole = true;

    const void* innermost = task.fiber.context.stopped_at;
    if (&task == this_thread().running) {
        innermost = WEFT_FRAME_ADDRESS();
        unwind_caller(unwinding);
    } else if (!unwind_suspended(task.fiber.context, unwinding)) {
        // The unwinder must then run on the coroutine's stack, which must have room for it.
        constexpr std::size_t room = std::size_t{12} * 1024;
        whole = task.fiber.stack.contains(innermost) && innermost >= task.fiber.stack.low + room;
        if (!whole) return {{}, false};
        visit(
            task, [](void* state) noexcept { unwind_caller(*static_cast<Unwinding*>(state)); }, &unwinding);
    }
    // A generator's body goes on in the code that stepped it.
    while (const Context* driver = driver_of(innermost)) {
        whole = unwind_suspended(*driver, unwinding) && whole;
        innermost = driver->stopped_at;
    }

    const auto count = static_cast<std::size_t>(unwinding.next - found.data());
    found.resize(std::min(count, CallStack::most_frames));
    return {std::move(found), whole && count <= CallStack::most_frames};
}

}  // namespace weft::detail
