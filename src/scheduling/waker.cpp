#include "scheduling/polling.hpp"
#include "scheduling/thread_state.hpp"
#include "scheduling/waiting.hpp"

namespace weft {
namespace {

using detail::Registration;
using detail::Trigger;

// Most wakers are used by a coroutine of their own scheduler.
WEFT_ALWAYS_INLINE inline const detail::Core* home_of(std::uint32_t scheduler) noexcept {
    const detail::Task* running = detail::this_thread.running;
    if (running != nullptr && running->core->id == scheduler) [[likely]]
        return running->core;
    return scheduler != 0 ? detail::core_on_this_thread(scheduler) : nullptr;
}

// Null if the waker is stale, or this is not its scheduler's thread.
WEFT_ALWAYS_INLINE inline Registration* open_wait(std::uint32_t scheduler, std::uint32_t slot,
                                                  std::uint64_t ticket) noexcept {
    const detail::Core* core = home_of(scheduler);
    Registration* wait = core != nullptr ? core->waits.find(slot, ticket) : nullptr;
    return wait != nullptr && is_open(*wait) ? wait : nullptr;
}

}  // namespace

void Waker::wake() const noexcept {
    if (ticket_ == 0) return;
    const detail::Core* core = home_of(scheduler_);
    if (core == nullptr) return detail::Inbox::wake(scheduler_, slot_, ticket_);
    if (Registration* wait = core->waits.find(slot_, ticket_)) end_by_waker(*wait);
}

void Waker::wake_here() const noexcept { wake(); }

bool Waker::offer() const noexcept {
    Registration* wait = open_wait(scheduler_, slot_, ticket_);
    if (wait == nullptr || wait->task->has(detail::flag::paused)) return false;
    end_by_waker(*wait);
    return true;
}

void Waker::fail(std::exception_ptr error) const noexcept {
    if (Registration* wait = open_wait(scheduler_, slot_, ticket_)) {
        wait->ended_itself = true;
        end_suspension(*wait, std::move(error));
    }
}

void Waker::wake_after_frames(std::uint64_t frames) const {
    if (Registration* wait = open_wait(scheduler_, slot_, ticket_)) {
        const auto count = static_cast<double>(std::max<std::uint64_t>(frames, 1));
        set_delay(*wait, detail::frame_clock, count);
    }
}

void Waker::wake_after(ClockId clock, double seconds) const {
    if (Registration* wait = open_wait(scheduler_, slot_, ticket_)) {
        set_delay(*wait, static_cast<std::size_t>(clock), std::max(seconds, 0.0));
    }
}

void Waker::wake_at(ClockId clock, double deadline) const {
    if (Registration* wait = open_wait(scheduler_, slot_, ticket_)) {
        set_deadline(*wait, static_cast<std::size_t>(clock), deadline);
    }
}

void Waker::wake_in(Phase phase) const {
    if (Registration* wait = open_wait(scheduler_, slot_, ticket_)) {
        set_trigger(*wait, Trigger::Phase, wait->task->core->index_of(phase));
    }
}

void* Waker::place_for_test(detail::PollTest::Call call) const {
    Registration* wait = open_wait(scheduler_, slot_, ticket_);
    return wait != nullptr ? set_poll(*wait, call) : nullptr;
}

void Waker::wake_on_end(const Coroutine<>& coroutine, bool urgent_failure) const {
    Registration* wait = open_wait(scheduler_, slot_, ticket_);
    if (wait == nullptr) return;
    if (coroutine.is_done()) {
        return urgent_failure && coroutine.status() == Status::Failed ? end_suspension(*wait)
                                                                      : end_wait(*wait);
    }
    detail::Result& awaited = *detail::Access::result(coroutine);
    if (awaited.task == wait->task) {
        throw UsageError("weft: " + label(awaited) + " waited for itself, which would never end.");
    }
    awaited.task->core->check_thread();
    set_trigger(*wait, Trigger::Join, 0);
    wait->awaited = &awaited;
    wait->urgent_failure = urgent_failure;
    ++awaited.references;
    ++awaited.waiters;
    awaited.task->joiners.push_back(*wait);
}

void Waker::also_wake_on_skip() const noexcept {
    if (Registration* wait = open_wait(scheduler_, slot_, ticket_)) wait->ends_on_skip = true;
}

}  // namespace weft
