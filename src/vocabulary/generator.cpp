#include <weft/vocabulary/generator.hpp>

#include "fiber/context.hpp"
#include "fiber/shared_stacks.hpp"
#include "fiber/thread_hook.hpp"
#include "scheduling/thread_state.hpp"

#include <weft/scheduling/guards.hpp>

#include <optional>

namespace weft::detail {
namespace {

constexpr unsigned most_closes_swallowed = 100;
constexpr unsigned most_elements_dropped = 100'000;

struct CloseSignal : StopSignal {};

enum class Stage : std::uint8_t { Fresh, Begun, Ended, Done };

struct Fiber : GeneratorState {
    Stage stage = Stage::Fresh;
    bool given_up = false;
    unsigned closes_thrown = 0;
    unsigned elements_dropped = 0;
    std::size_t references = 1;
    const shared_stacks::Lease* lease = nullptr;
    std::exception_ptr error;
    std::size_t requested_size = 0;
    std::unique_ptr<GeneratorBody> body;

    [[nodiscard]] Stack stack() const noexcept { return lease->use.stack; }
    [[nodiscard]] bool is_running() const noexcept { return stage == Stage::Begun && current == nullptr; }
};

Fiber& fiber_of(GeneratorState& state) noexcept { return static_cast<Fiber&>(state); }

Fiber& idle_fiber(GeneratorState* state) {
    if (state == nullptr) throw UsageError("weft: a Generator was used after it had been moved from.");
    if (fiber_of(*state).is_running()) {
        throw UsageError(
            "weft: a Generator was stepped or reset while its body was running: from inside itself, or while "
            "a coroutine waits in it or on its element.");
    }
    return fiber_of(*state);
}

[[noreturn]] void end_body(Fiber& fiber) noexcept {
    fiber.stage = Stage::Ended;
    fiber.current = nullptr;
    careful_exit(fiber.inside, fiber.driver);
}

constinit thread_local Fiber* starting = nullptr;

[[noreturn]] void enter(RawTransfer transfer) noexcept {
    arrive(transfer);
    Fiber& fiber = *starting;
    try {
        fiber.body->run(fiber);
    } catch (const CloseSignal&) {
    } catch (const BreakSignal&) {
    } catch (...) {  // A stop of the driving coroutine travels this way too.
        fiber.error = std::current_exception();
    }
    end_body(fiber);
}

void begin(Fiber& fiber) {
    shared_stacks::Lease& lease = shared_stacks::acquire(fiber.requested_size, fiber.driver, fiber.condition);
    fiber.lease = &lease;
    const Stack& stack = lease.use.stack;
    fiber.stack_low = reinterpret_cast<std::uintptr_t>(stack.low);
    fiber.stack_size = stack.size;
    settle_float_flags();
    make_context(fiber.inside, stack, reinterpret_cast<std::byte*>(&lease), enter);
    run_thread_hook();
    fiber.stage = Stage::Begun;
    starting = &fiber;
}

// Once the body has ended. Gives what it threw.
std::exception_ptr collect(Fiber& fiber) noexcept {
    if (fiber.stage == Stage::Ended && !fiber.given_up) shared_stacks::release(fiber.stack());
    fiber.stage = Stage::Done;
    fiber.closing = fiber.given_up = false;
    fiber.closes_thrown = fiber.elements_dropped = 0;
    return std::exchange(fiber.error, nullptr);
}

std::exception_ptr close(Fiber& fiber) noexcept {
    if (fiber.current == nullptr) return nullptr;
    fiber.closing = true;
    ++fiber.references;
    step_carefully(&fiber);
    --fiber.references;
    return collect(fiber);
}

// For an error with no caller to go to.
void report(const std::exception_ptr& error) noexcept {
    if (error == nullptr) return;
    try {
        std::rethrow_exception(error);
    } catch (const StopSignal&) {  // The driver's next wait throws it again.
    } catch (...) {
        const Core* core = existing_current_core();
        report_from_any_thread(core != nullptr ? core->id : 0, "a generator's body", error);
    }
}

}  // namespace

void step_carefully(GeneratorState* state) {
    Fiber& fiber = idle_fiber(state);
    if (fiber.stage == Stage::Done) return;
    if (fiber.stage == Stage::Fresh) begin(fiber);
    // The body cannot see that its driver is unwinding, when no stop may be thrown.
    std::optional<Shield> shield;
    if (exception_state().uncaught != 0) shield.emplace("~");
    fiber.current = nullptr;
    fiber.condition = &never_empty;
    careful_switch(fiber.driver, fiber.inside);
}

void yield_carefully(GeneratorState& state, void* element) {
    Fiber& fiber = fiber_of(state);
    if (!fiber.is_running() || !fiber.stack().contains(WEFT_FRAME_ADDRESS())) {
        throw UsageError("weft: a Generator's yield was called from outside its own body.");
    }
    // The body has swallowed its yield_break().
    if (fiber.lease->ending && exception_state().uncaught == 0) fiber.closing = true;
    if (fiber.closing) return;
    fiber.current = element;
    careful_switch(fiber.inside, fiber.driver);
}

bool finish_generator(GeneratorState* state) {
    Fiber& fiber = fiber_of(*state);
    const std::exception_ptr error = collect(fiber);
    if (fiber.references == 0) delete &fiber;  // It was destroyed while its body ran.
    if (error != nullptr) std::rethrow_exception(error);
    return false;
}

void unwind_generator(GeneratorState& state) {
    Fiber& fiber = fiber_of(state);
    if (exception_state().uncaught != 0) {  // The element is a destructor's, and nobody wants it.
        if (++fiber.elements_dropped <= most_elements_dropped) return;
    } else if (++fiber.closes_thrown <= most_closes_swallowed) {
        throw CloseSignal{};
    }
    try {
        throw UsageError(
            "weft: a generator's body kept yielding after it was told to unwind, and is given up. A "
            "catch (...) must rethrow weft::StopSignal.");
    } catch (...) {
        fiber.error = std::current_exception();
    }
    leave_all_handlers();
    fiber.given_up = true;
    end_body(fiber);
}

void refuse_missing_element() {
    throw UsageError(
        "weft: a Generator has no current element. Call move_next(), and check that it gives true.");
}

void refuse_unknown_element() {
    throw UsageError(
        "weft: a Generator run as a script yielded a std::any of a type that weft cannot see, so it may be a "
        "wait. "
        "Yield the value itself, or store it as a WaitUntil<>, WaitWhile<> or Coroutine<>.");
}

GeneratorRef::GeneratorRef(std::unique_ptr<GeneratorBody> body, std::size_t stack_size) : state_(new Fiber) {
    fiber_of(*state_).body = std::move(body);
    fiber_of(*state_).requested_size = stack_size;
}

GeneratorRef::GeneratorRef(const GeneratorRef& other) noexcept : state_(other.state_) {
    if (state_ != nullptr) ++fiber_of(*state_).references;
}

GeneratorRef::~GeneratorRef() {
    if (state_ == nullptr) return;
    Fiber& fiber = fiber_of(*state_);
    if (--fiber.references != 0) return;
    if (fiber.is_running()) {
        fiber.closing = true;
        fiber.condition = &never_empty;
        return;
    }
    report(close(fiber));
    delete &fiber;
}

void GeneratorRef::reset() const {
    const GeneratorRef kept = *this;
    Fiber& fiber = idle_fiber(state_);
    const std::exception_ptr error = close(fiber);
    fiber.stage = Stage::Fresh;
    if (error != nullptr) std::rethrow_exception(error);
}

void GeneratorRef::run_as_script(void (*wait_on)(void*, AnyWaiter, SourceLocation),
                                 SourceLocation where) const {
    check_stop();
    // While an element is waited on, the generator has no current one. It then counts as running, so nothing
    // can step it from under the wait.
    struct Run {
        ~Run() {
            if (element != nullptr) fiber.current = element;
            report(close(fiber));
        }

        Fiber& fiber;
        void* element = nullptr;
    } run{idle_fiber(state_)};
    while (move_next(state_)) {
        run.element = std::exchange(state_->current, nullptr);
        wait_on(run.element, state_->wait_on_any, where);
        state_->current = std::exchange(run.element, nullptr);
    }
}

}  // namespace weft::detail
