// It is here since the thread may have left its stack for a generator's.

#include "generator/generation.hpp"

#include <weft/thread_stack.hpp>

namespace weft::detail {
namespace {

struct StackCall : Context {
    FunctionRef<void()>* function;
    Fiber* fiber;
    std::exception_ptr error;
};

[[noreturn]] WEFT_FIBER_ENTRY void run_call(RawTransfer transfer) noexcept {
    Fiber::arrive(transfer);
    auto& call = static_cast<StackCall&>(*static_cast<Context*>(from_raw(transfer).place));
    call.error = thrown_by(*call.function);
    careful_exit(call.fiber->context, call);
}

// Where the thread's own stack has stopped, or null if that is in use now.
const Context* find_thread_stack(const ThreadState& thread) noexcept {
#if defined(_WIN32) || defined(__EMSCRIPTEN__)
    return nullptr;  // Windows tells those who ask of the fiber's own limits, and the web has none to check.
#endif
    const Context* found = thread.first_switch;
    for (const GeneratorState* state = thread.generator; state != nullptr;) {
        const auto& generator = static_cast<const Generation&>(*state);
        if (found == nullptr || generator.fiber->stack.contains(found->stopped_at)) found = &generator.driver;
        state = generator.outer;
    }
    return found;
}

}  // namespace

void call_on_thread_stack(FunctionRef<void()> function) {
    ThreadState& thread = this_thread();
    const Context* home = find_thread_stack(thread);
    std::optional<CallbackScope> scope;
    if (Task* running = thread.running) scope.emplace(*running->core, running->owner);
    if (home == nullptr) return function();

    // Its true size is the system's to know.
    constexpr std::uint32_t nominal_size = 1 << 20;
    constexpr std::uintptr_t red_zone = 256;
    auto* top = reinterpret_cast<std::byte*>((reinterpret_cast<std::uintptr_t>(home->stopped_at) - red_zone) /
                                             64 * 64);
    Fiber fiber(Stack{nullptr, top - nominal_size, nominal_size, 0, 0});
    fiber.prepare(top, run_call);
    StackCall call{{}, &function, &fiber, {}};
    Context* const first_switch = std::exchange(thread.first_switch, nullptr);
    GeneratorState* const generator = std::exchange(thread.generator, nullptr);
    careful_switch(call, fiber.context);
    thread.first_switch = first_switch;
    thread.generator = generator;
    if (call.error != nullptr) std::rethrow_exception(call.error);
}

}  // namespace weft::detail
