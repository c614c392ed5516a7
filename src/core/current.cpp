#include "core/current.hpp"

#include <weft/generator.hpp>

namespace weft {
namespace detail {
namespace {

WEFT_NOINLINE ThreadState& enroll(ThreadState& thread) noexcept {
    static std::atomic<std::uint32_t> last_id{0};
    thread.id = ++last_id;
    thread.exceptions = &exception_state();
    if (!sanitizers::active()) thread.plain_jump_condition = thread.exceptions;
    run_thread_hook();
    return thread;
}

// A thread's guards and default scheduler. It has no destructor, since one would keep a plug-in loaded.
struct Currents {
    List<CurrentGuard> guards;
    Scheduler* default_scheduler = nullptr;
};

WEFT_OPAQUE Currents& currents() noexcept {
    WEFT_SIDE_EFFECT();
    static thread_local Currents instance;
    return instance;
}

// A thread that has no scheduler yet reads what a new one would give.
const Clocks& current_clocks(const Task* reader) noexcept {
    static const Clocks unused(SchedulerOptions().fixed_delta_time);
    if (reader != nullptr) return reader->timeline->clocks;
    const Core* core = Core::find_current();
    return core != nullptr ? core->real_time.clocks : unused;
}

bool is_virtual(const Task* reader) noexcept {
    return reader != nullptr && reader->timeline->skip != nullptr;
}

}  // namespace

constinit thread_local ThreadState raw_thread_state;

WEFT_OPAQUE ThreadState& this_thread() noexcept {
    WEFT_SIDE_EFFECT();
    ThreadState& thread = raw_thread_state;
    return thread.id != 0 ? thread : enroll(thread);
}

// The switch to `next` is already settled, so it counts as running: what an observer does to it takes effect
// once it has control.
bool NestedRun::tell_of_detour(Task& running, Task* next) noexcept {
    if (next != nullptr && next->is(RunState::Visited)) return false;
    // If an observer's own call caused this, it may not be seen as running. Then send Suspend, not Detour.
    const bool is_seen_running = running.core->observers.seen_running == &running;
    if (next != nullptr) next->state.begin_nested_call();
    observe(running, is_seen_running ? Happening::Detour : Happening::Suspend);
    if (next != nullptr) next->state.end_nested_call();
    return is_seen_running;
}

void refuse_in_hook(const char* action, const Task& self) {
    throw UsageError(
        std::string("weft: ") + action + " for " + label(*self.result) +
        " inside an observer, or a wait object's park() or withdraw(), which must return at once.");
}

void refuse_outside_coroutine(const char* action) {
    if (const Task* polled = reading_task(this_thread())) {
        throw UsageError(
            std::string("weft: ") + action + " inside a polled predicate of " + label(*polled->result) +
            ", or a step of its tween(). These must return at once; the setter of a tween_with() may wait.");
    }
    throw UsageError(std::string("weft: ") + action +
                     " outside a coroutine. Run the function with start_coroutine(). A Behaviour waits in "
                     "its start(), and background work cannot wait.");
}

Core* Core::find_current() noexcept {
    const ThreadState& thread = this_thread();
    if (thread.running != nullptr) return thread.running->core;
    if (thread.callback != nullptr) return &thread.callback->core;
    const Currents& here = currents();
    Core* newest = nullptr;
    for (const CurrentGuard& guard : here.guards) {
        if (Core* core = Inbox::find(guard.scheduler_)) newest = core;
    }
    if (newest != nullptr) return newest;
    return here.default_scheduler != nullptr ? &Core::of(*here.default_scheduler) : nullptr;
}

GeneratorState* innermost_generator() noexcept {
    const ThreadState& thread = this_thread();
    GeneratorState* found = thread.running != nullptr ? thread.running->generator : thread.generator;
    return found != nullptr && found->has_frame(WEFT_FRAME_ADDRESS()) ? found : nullptr;
}

Scheduler*& default_scheduler() noexcept {
    if (currents().default_scheduler == nullptr)
        at_thread_exit([]() noexcept {
            delete currents().default_scheduler;
            currents().default_scheduler = nullptr;
        });
    return currents().default_scheduler;
}

WEFT_OPAQUE OwnerState& current_owner() {
    const ThreadState& thread = raw_thread_state;
    if (thread.running != nullptr) return *thread.running->owner;
    if (thread.callback != nullptr) return thread.callback->owner();
    Core* core = Core::find_current();
    return (core != nullptr ? *core : Core::of(Scheduler::instance())).root;
}

}  // namespace detail

using detail::current_clocks;
using detail::is_virtual;
using detail::raw_thread_state;
using detail::Task;

CurrentGuard::CurrentGuard(std::uint32_t scheduler) noexcept : scheduler_(scheduler) {
    detail::currents().guards.push_back(*this);
}

CurrentGuard::CurrentGuard(CurrentGuard&& other) noexcept : scheduler_(other.scheduler_) { replace(other); }

WEFT_OPAQUE bool in_coroutine() noexcept {
    const Task* task = raw_thread_state.running;
    return task != nullptr && !task->is(detail::RunState::CannotWait);
}

StackBounds current_stack() {
    if (const detail::GeneratorState* generator = detail::innermost_generator()) return generator->stack;
    const detail::Stack& stack = detail::running_task("current_stack() was called").fiber.stack;
    return {stack.low, stack.high()};
}

Phase current_phase() {
    if (const Task* reader = reading_task(detail::this_thread())) return reader->timeline->phase;
    const detail::Core* core = detail::Core::find_current();
    return core != nullptr ? core->real_time.phase : Phase::Update;
}

WEFT_OPAQUE std::uint64_t frame() {
    const Task* reader = reading_task(raw_thread_state);
    return is_virtual(reader) ? virtual_frame(*reader) : current_clocks(reader).frame();
}

WEFT_OPAQUE double unscaled_time() {
    const Task* reader = reading_task(raw_thread_state);
    return is_virtual(reader) ? virtual_unscaled_time(*reader)
                              : current_clocks(reader).now(ClockId::Unscaled);
}

WEFT_OPAQUE double unscaled_delta_time() {
    return current_clocks(reading_task(raw_thread_state)).unscaled_delta();
}

WEFT_OPAQUE double delta_time() {
    if (const Task* reader = reading_task(raw_thread_state))
        return reader->timeline->clocks.delta() * reader->scale;
    const detail::Core* core = detail::Core::find_current();
    return core != nullptr ? core->real_time.clocks.delta() * detail::current_owner().rate : 0;
}

WEFT_OPAQUE double game_time() {
    const Task* reader = reading_task(raw_thread_state);
    if (is_virtual(reader)) return virtual_game_time(*reader);
    if (reader == nullptr && detail::Core::find_current() == nullptr) return 0;
    const detail::OwnerState& owner = reader != nullptr ? *reader->owner : detail::current_owner();
    return owner.offset + owner.core->real_time.clocks.time() * owner.rate;
}

}  // namespace weft
