#pragma once

#include "fiber/fiber.hpp"
#include "scheduling/task/pause_state.hpp"
#include "scheduling/task/registration.hpp"
#include "scheduling/task/run_state.hpp"
#include "scheduling/task/skip_seam.hpp"
#include "scheduling/task/stop_state.hpp"

#include <weft/scheduling/coroutine_local.hpp>
#include <weft/scheduling/guards.hpp>

#include <array>
#include <optional>
#include <span>

namespace weft::detail {

class Agenda;
class TaskSet;
struct GeneratorState;

// The lists that tasks and groups are in.
struct InGroup;
struct InSet;
struct InKeeper;
struct InScopes;

// The clocks that a coroutine's timers run on: the four of ClockId, and its frame count.
constexpr std::size_t frame_clock = 4;

// The start of a coroutine's record. One cache line holds all that a plain resume and a reading of the clocks
// touch, up to the first word of `fiber`.
struct HotTask {
    HotTask(TaskSet& scheduler, Agenda& waits_in, Group& owner, const Stack& stack) noexcept
        : agenda(&waits_in), set(&scheduler), group(&owner), fiber(stack) {}
    // For a gap in a ReadyList.
    constexpr explicit HotTask(void* frames) noexcept : state(RunState::absent()), fiber(frames) {}

    [[nodiscard]] bool is(RunState::Bit bit) const noexcept { return state.is(bit); }

    RunState state;
    std::uint32_t position = 0;  // in the ReadyList that it was last put in
    Agenda* agenda = nullptr;
    SourceLocation waiting_at;
    TaskSet* set = nullptr;
    Group* group = nullptr;
    double scale = 1;  // its group's rate
    Fiber fiber;
};

// What any other wait and resume touch.
struct WaitingTask : HotTask {
    using HotTask::HotTask;

    Registration* waits = nullptr;  // of the suspension under way
    std::uint32_t wait_count = 0;
    std::uint32_t needed = 0;  // waits that must still end
    Registration* last_ended = nullptr;
    std::exception_ptr wait_error{};
    Registration own;        // Most suspensions have one wait.
    std::uint32_t pass = 0;  // in which `wakes` were counted
    std::uint32_t wakes = 0;
};

// A live coroutine. It sits at the top of its own stack, in the page that its frames touch anyway.
struct alignas(64) Task : WaitingTask, Link<InGroup>, Link<InSet>, Link<InKeeper> {
    static constexpr std::size_t hot_lines = (sizeof(WaitingTask) + 63) / 64;
    static constexpr std::size_t usual_lines = hot_lines + 5;  // what a start and an end touch

    Task(TaskSet& scheduler, Agenda& waits_in, Group& owner, Result& outcome, const Stack& stack) noexcept
        : WaitingTask(scheduler, waits_in, owner, stack), result(&outcome) {}

    Result* result;
    Context* resumer;  // while it is Nested
    std::uint64_t id;
    const void* started_from;  // a return address, for when the line is not known
    std::uint64_t starter_id = 0;
    Task* caller = nullptr;               // the coroutine that waits for it in Owner::call()
    Task* keeper = nullptr;               // its starter, while that has handles of it in local variables
    GeneratorState* generator = nullptr;  // the innermost whose body it is running
    std::unique_ptr<LocalValue> locals;

    // Its own clocks read offset + now * rate, where a pause sets the rate to 0.
    std::array<double, frame_clock + 1> offset{};

    std::uint32_t handles_kept = 0;  // by its keeper
    std::uint32_t own_handles = 0;   // on its own stack, as in a Shield
    StopState stop;
    bool livelock_reported = false;
    bool indexed = false;  // in its scheduler's TaskIndex

    List<Group, InScopes> scopes;
    List<Task, InKeeper> kept;
    List<Registration> joiners;
    List<Holding> holdings;
    PauseState pause;
    std::optional<SkipNotes> skip;
};

inline std::span<Registration> waits_of(const Task& task) noexcept { return {task.waits, task.wait_count}; }

WEFT_ALWAYS_INLINE inline void prefetch_lines(const void* first, std::size_t count) noexcept {
    WEFT_UNROLL
    for (std::size_t line = 0; line < count; ++line) {
        WEFT_PREFETCH(static_cast<const std::byte*>(first) + 64 * line);
    }
}

// The frames that a coroutine returns through from a wait, and those that it calls to make the next.
WEFT_ALWAYS_INLINE inline void prefetch_wait_frames(const Task& task) noexcept {
    prefetch_lines(static_cast<const std::byte*>(task.fiber.context.stopped_at) - 128, 6);
}

// Whether the object is a local variable of `running`, which is the calling coroutine.
inline bool is_local_of(const Task& running, const void* object) noexcept {
    return running.fiber.stack.contains(sanitizers::active() ? sanitizers::real_address(object) : object);
}

}  // namespace weft::detail
