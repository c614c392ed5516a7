#pragma once

#include <weft/observer.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft {

/// What `Scheduler::snapshot()` says about one live coroutine.
struct CoroutineInfo {
    std::uint64_t id = 0;  ///< As `Coroutine::id()`.
    std::string name;      ///< Empty if it was given none.
    CodePlace started_at;  ///< The call that started it.

    bool running = false;     ///< It, or code that it called, took the snapshot. It then has no wait.
    bool paused = false;      ///< By itself, a hold or its owner.
    bool stopping = false;    ///< A stop is pending, or under way.
    bool deadlocked = false;  ///< It is in a cycle of waits that has no way out, or waits for one.

    std::string waiting_for;              ///< In words, such as "an Event or 1.5 s of game time".
    CodePlace waiting_at;                 ///< The call that waits.
    std::vector<std::uint64_t> waits_on;  ///< The ids of those that it joins, or whose locks it wants.
    std::optional<double> time_left;      ///< Of its shortest timer, in seconds of that timer's clock.
    std::optional<double> frames_left;    ///< Of its shortest frame count.

    std::size_t stack_size = 0;  ///< In bytes: what was asked for, and a little more.
    /// The deepest that its stack has been written, in bytes. Stacks are reused, and the mark of an earlier
    /// user stays until the pool gives the pages back, so this is an upper bound.
    std::size_t stack_high_water = 0;

    /// The coroutine that started it or, if none did, the one whose scope it is in. 0 if there is neither.
    std::uint64_t parent_id = 0;
    /// As `Owner::id()`, or 0 for the scheduler's own. An unnamed scope counts as its coroutine's owner.
    std::uint64_t owner_id = 0;
    std::string owner_name;  ///< See `Owner::set_name()`.
    std::string position;    ///< Of a saved script: the step that it is in, such as "fight/wave".
};

/// What `Scheduler::owners()` says about one Owner.
struct OwnerInfo {
    std::uint64_t id = 0;         ///< As `Owner::id()`.
    std::uint64_t parent_id = 0;  ///< Its parent or, for a scope, its coroutine's owner. 0 if it has none.
    std::string name;             ///< Empty if it was given none.
    bool active = true;           ///< As `Owner::is_active()`.
    bool paused = false;          ///< As `Owner::is_paused()`.
    double time_scale = 1;        ///< Its own.
};

/// Makes a stack overflow in a coroutine or a generator print which one it was, its stack size and how to
/// raise it. That fault, like every other, then goes to the handler that was installed before this call, or
/// crashes the program as usual. A second call does nothing.
///
/// Returns false if the system refuses the handler.
bool install_overflow_handler() noexcept;

}  // namespace weft
