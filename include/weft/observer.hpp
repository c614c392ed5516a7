#pragma once

#include <weft/coroutine.hpp>

namespace weft {

/// Sees what a scheduler does: for a profiler, or an interpreter that keeps state for each coroutine.
///
/// Each stretch that a coroutine runs lies between one `on_resume()` and one `on_suspend()`, both called on
/// its own stack. Stretches never nest: a coroutine counts as suspended while one that it starts or stops
/// runs.
///
/// These functions may do all that `on_error` may, and cannot wait. What they throw goes to `on_error`. A
/// stop of a coroutine that is being switched into or out of lands right after the switch. An observer does
/// not hear of what it causes itself.
class Observer {
public:
    /// Asked once, by `Scheduler::observe()`. If it gives false, the observer hears only of frames, phases
    /// and errors, and does not slow resumes down.
    [[nodiscard]] virtual bool watches_coroutines() const noexcept { return true; }

    /// A coroutine has been made, and has not yet run.
    virtual void on_start(const Coroutine<>& /*coroutine*/) {}
    /// A stretch begins.
    virtual void on_resume(const Coroutine<>& /*coroutine*/) {}
    /// A stretch ends.
    virtual void on_suspend(const Coroutine<>& /*coroutine*/) {}
    /// Its last stretch has ended. The handle gives its final status, and still its id and its locals.
    virtual void on_end(const Coroutine<>& /*coroutine*/) {}

    /// A stretch ends because the coroutine has called into others, as in a start. Override this and the next
    /// to see those as nested.
    virtual void on_detour(const Coroutine<>& coroutine) { on_suspend(coroutine); }
    /// That call has returned.
    virtual void on_detour_end(const Coroutine<>& coroutine) { on_resume(coroutine); }

    /// The clocks have advanced.
    virtual void on_frame_begin() {}
    /// The frame's errors have been reported.
    virtual void on_frame_end() {}
    /// Before the phase's callbacks.
    virtual void on_phase_begin(Phase /*phase*/) {}
    /// After its waiters.
    virtual void on_phase_end(Phase /*phase*/) {}
    /// An error is about to go to `SchedulerOptions::on_error`.
    virtual void on_error(const ErrorReport& /*report*/) {}

    /// It must outlive its ObserverGuard.
    virtual ~Observer() = default;
};

/// Keeps an Observer attached while it lives. It may outlive the scheduler. See `Scheduler::observe()`.
class ObserverGuard {
public:
    /// Holds nothing.
    ObserverGuard() noexcept = default;
    /// Takes over.
    ObserverGuard(ObserverGuard&& other) noexcept
        : scheduler_(std::exchange(other.scheduler_, 0)), key_(other.key_) {}
    /// Takes over, and detaches its own.
    ObserverGuard& operator=(ObserverGuard&& other) noexcept {
        ObserverGuard taken(std::move(other));
        std::swap(scheduler_, taken.scheduler_);
        std::swap(key_, taken.key_);
        return *this;
    }
    /// Detaches the observer.
    ~ObserverGuard() { release(); }

    /// Detaches it early.
    void release() noexcept;

private:
    friend class Scheduler;

    ObserverGuard(std::uint32_t scheduler, std::uint64_t key) noexcept : scheduler_(scheduler), key_(key) {}

    std::uint32_t scheduler_ = 0;
    std::uint64_t key_ = 0;
};

}  // namespace weft
