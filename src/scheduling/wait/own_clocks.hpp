#pragma once

// A coroutine's own clocks: its agenda's, at its owner's rate, standing still while it is paused.

#include "scheduling/wait/agenda.hpp"

#include <algorithm>

namespace weft::detail {

inline double agenda_now(const Agenda& agenda, std::size_t clock) noexcept {
    return clock == frame_clock ? static_cast<double>(agenda.clocks.frame())
                                : agenda.clocks.now(static_cast<ClockId>(clock));
}

inline double rate_of(const Task& task, std::size_t clock) noexcept {
    if (task.is(RunState::Paused)) return 0;
    const auto id = static_cast<ClockId>(clock);
    return id == ClockId::Game || id == ClockId::Fixed ? task.scale : 1;
}

// What deadlines are measured on. It leaves the offset out, which may be so large beside a slow clock's steps
// that adding it would round them.
inline double scaled_now(const Task& task, std::size_t clock) noexcept {
    return agenda_now(*task.agenda, clock) * rate_of(task, clock);
}

inline double own_now(const Task& task, std::size_t clock) noexcept {
    return task.offset[clock] + scaled_now(task, clock);
}

// What a timer has left on its clock.
inline double time_left(const Registration& timer) noexcept {
    return std::max(timer.deadline - scaled_now(*timer.task, timer.index), 0.0);
}

constexpr std::uint64_t never = ~std::uint64_t{0};

// The key for a timer's alarm, or `never` if it is to have none.
WEFT_ALWAYS_INLINE inline std::uint64_t key_of(const Registration& timer) noexcept {
    if (timer.task->is(RunState::Paused)) return never;
    if (timer.deadline <= 0) return 0;
    const double rate = rate_of(*timer.task, timer.index);
    if (rate == 0) return never;
    const double due = rate == 1 ? timer.deadline : timer.deadline / rate;
    if (timer.index != frame_clock) return due <= 2 * Clocks::last_time ? Agenda::key_of(due) : never;
    return due <= static_cast<double>(Clocks::last_frame) ? static_cast<std::uint64_t>(due) : never;
}

// Sets a new coroutine's clocks to read as its starter's do, so that a reading made by either means the same
// to both.
inline void continue_clocks(Task& task, const Task& from) noexcept {
    task.offset = from.offset;
    if (task.scale == from.scale && !from.is(RunState::Paused)) return;
    for (std::size_t clock = 0; clock <= frame_clock; ++clock) {
        const double change = rate_of(from, clock) - rate_of(task, clock);
        if (change != 0) task.offset[clock] += agenda_now(*task.agenda, clock) * change;
    }
}

}  // namespace weft::detail
