#pragma once

// Objects that keep a stop or a skip from a part of a script.

#include <weft/lowlevel.hpp>

namespace weft {

namespace detail {

// A guard's handle to the calling coroutine, or an empty one outside any. It lets go if the coroutine is
// given up, since the guard's destructor then never runs.
struct OwnHandle final : Holding {
    OwnHandle() noexcept;
    void on_given_up() noexcept override;

    Coroutine<> coroutine;
};

}  // namespace detail

/// While one lives, the calling coroutine's waits work as usual, and a stop is put off until the next wait
/// outside it. No stop is ever thrown inside one, so a destructor or `noexcept` function that waits must hold
/// one. Outside a coroutine it does nothing.
///
/// The destructor of a member Owner or of the Scheduler cannot wait, and overrides it: waits then return at
/// once. See `waits_are_cut_short()`.
class Shield {
public:
    /// Begins the part that cannot be stopped.
    Shield() noexcept;
    Shield(const Shield&) = delete;
    Shield& operator=(const Shield&) = delete;
    /// Does not throw, even if a stop is pending.
    ~Shield();

private:
    detail::OwnHandle own_;
};

/// While one lives, a skip that includes the calling coroutine plays in real time. Outside a coroutine it
/// does nothing.
class NoSkip {
public:
    /// Begins the part that cannot be skipped.
    NoSkip() noexcept;
    NoSkip(const NoSkip&) = delete;
    NoSkip& operator=(const NoSkip&) = delete;
    /// Skipping goes on at the end of this frame.
    ~NoSkip();

private:
    detail::OwnHandle own_;
};

/// Whether the calling coroutine is being skipped, so that it may leave out a sound. False during a NoSkip.
[[nodiscard]] bool is_skipping() noexcept;

}  // namespace weft
