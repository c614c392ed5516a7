#pragma once

#include "scheduling/task/task_set.hpp"

namespace weft::detail {

// Tells a live coroutine to stop, and unwinds it now unless it is running or something shields it.
void stop(Task& task, Stop how) noexcept;

// The caller must hold the group alive.
void stop_group(Group& group, Stop how) noexcept;
void stop_all(TaskSet& set) noexcept;
// For a scheduler's last moments: a forced stop of each coroutine.
void stop_everything_once(TaskSet& set) noexcept;

// For the running coroutine. These stop a scope's coroutines, or one child, and wait until they are through.
void close_scope(Group& scope) noexcept;
void close_child(Task& self, Result& child) noexcept;

// Ends the running coroutine without unwinding it, and reports `why`. Its stack is kept until the scheduler
// goes, since other objects may still point into it.
[[noreturn]] void give_up(Task& self, const char* why) noexcept;

}  // namespace weft::detail
