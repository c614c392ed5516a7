#pragma once

#include "fiber/context.hpp"
#include "scheduling/registration.hpp"

#include <weft/base/list.hpp>
#include <weft/scheduling/coroutine_local.hpp>
#include <weft/scheduling/guards.hpp>
#include <weft/scheduling/start.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace weft::detail {

class Core;
class Timeline;

// Any of these takes a coroutine off the plain resume path.
namespace flag {
constexpr std::uint32_t nested = 1U << 0;        // Resumed by a start or a stop, and goes back to `resumer`.
constexpr std::uint32_t displaced = 1U << 1;     // Running, while other code has control.
constexpr std::uint32_t registered = 1U << 2;    // `waits` is in use.
constexpr std::uint32_t parking = 1U << 3;       // Inside a wait object's park() or withdraw().
constexpr std::uint32_t paused = 1U << 4;        // By itself or from above, and not stopping.
constexpr std::uint32_t held = 1U << 5;          // Woken while paused, and in no list.
constexpr std::uint32_t unwinding = 1U << 6;     // Suspended with an exception in flight.
constexpr std::uint32_t stopping = 1U << 7;      // Its unshielded waits throw.
constexpr std::uint32_t forced = 1U << 8;        // Stopped by a destructor that cannot wait.
constexpr std::uint32_t overriding = 1U << 9;    // The next throw ignores its shields.
constexpr std::uint32_t interrupted = 1U << 10;  // Resumed by a stop, not by its wait.
constexpr std::uint32_t closing = 1U << 11;      // Waiting for its scope, which no stop may cut short.
constexpr std::uint32_t broke = 1U << 12;        // It has called yield_break().
constexpr std::uint32_t visited = 1U << 13;      // Resumed only to run a function on its stack.
constexpr std::uint32_t watched = 1U << 14;      // A sanitizer or an observer must see each switch.
constexpr std::uint32_t polled = 1U << 15;       // One of its waits is.
constexpr std::uint32_t absent = 1U << 16;       // Not a coroutine: a gap or an end in a ReadyList.
}  // namespace flag

// Its first cache line holds all that a plain resume and a reading of the clocks touch. Only the part of
// `context` that is for the sanitizers lies beyond it.
struct alignas(64) HotTask {
    std::uint32_t flags = 0;
    std::uint32_t position = 0;  // in the ReadyList that it was last put in
    Timeline* timeline = nullptr;
    SourceLocation waiting_at;
    Group* group = nullptr;
    double scale = 1;      // its group's rate
    double game_bias = 0;  // keeps game_time() continuous on a skip's clocks
    Context context;

    HotTask(Timeline& clocks, Group& owner) noexcept : timeline(&clocks), group(&owner) {}
    // For what stands in for a coroutine. Its frames are only ever prefetched.
    constexpr explicit HotTask(void* frames) noexcept : flags(flag::absent), context{frames, {}} {}
};

struct InGroup;
struct InCore;
struct InStarter;
struct InParent;

// The clocks that a coroutine's timers run on: the four of ClockId, and its frame count.
constexpr std::size_t frame_clock = 4;

// What any other wait and resume touch.
struct WaitingTask : HotTask {
    Core* core;
    Registration* waits = nullptr;  // of the suspension under way
    std::uint32_t wait_count = 0;
    std::uint32_t needed = 0;  // waits that must still end
    Registration* last_ended = nullptr;
    std::exception_ptr wait_error{};

    // Its own clocks read offset + now * rate, where a pause sets the rate to 0.
    std::array<double, frame_clock + 1> offset{};

    Registration own;  // Most suspensions have one wait.

    WaitingTask(Core& scheduler, Timeline& clocks, Group& owner) noexcept
        : HotTask(clocks, owner), core(&scheduler) {}
};

// A live coroutine. It sits at the top of its own stack, in the page that its frames touch anyway.
struct Task : WaitingTask, Link<InGroup>, Link<InCore>, Link<InStarter> {
    static constexpr std::size_t hot_lines = sizeof(WaitingTask) / 64;

    Task(Core& scheduler, Timeline& clocks, Group& owner, Result& outcome, const Stack& memory) noexcept
        : WaitingTask(scheduler, clocks, owner), result(&outcome), stack(memory) {}

    [[nodiscard]] bool has(std::uint32_t any) const noexcept { return (flags & any) != 0; }

    Result* result;
    Context* resumer = nullptr;
    std::uint64_t id = 0;
    const void* started_from = nullptr;  // a return address, for when the line is not known
    Stack stack;

    std::uint64_t starter_id = 0;
    std::uint32_t pass = 0;  // in which `wakes` were counted
    std::uint32_t wakes = 0;
    std::uint32_t holds = 0;
    std::uint32_t shields = 0;
    std::uint32_t destructor_shields = 0;
    std::uint32_t no_skips = 0;
    std::uint32_t stops_thrown = 0;
    std::uint32_t waits_cut = 0;
    std::uint32_t handles_kept = 0;  // on its starter's stack
    std::uint32_t own_handles = 0;   // on its own stack, as in a Shield
    std::uint32_t skip_mark = 0;
    bool paused_itself = false;
    bool livelock_reported = false;
    bool skip_requested = false;

    List<Group, InParent> scopes;
    List<Task, InStarter> kept;  // children whose handles it holds in local variables
    List<Registration> joiners;
    List<GiveUpHook> hooks;
    std::unique_ptr<LocalValue> locals;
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
    prefetch_lines(static_cast<const std::byte*>(task.context.stopped_at) - 128, 6);
}

// Whether the object is a local variable of `running`, which is the calling coroutine.
inline bool is_local_of(const Task& running, const void* object) noexcept {
    return running.stack.contains(sanitizers::active() ? sanitizers::real_address(object) : object);
}

// "coroutine 'name'", or its place if it has none.
std::string label(const Result& result);

}  // namespace weft::detail
