#include "scheduling/core.hpp"

#include "fiber/shared_stacks.hpp"
#include "fiber/thread_hook.hpp"
#include "scheduling/debugger.hpp"
#include "scheduling/stopping.hpp"
#include "scheduling/thread_state.hpp"

#include <cmath>

namespace weft::detail {
namespace {

SchedulerOptions checked(SchedulerOptions options) {
    const auto require = [](bool sensible, const char* rule) {
        if (!sensible) throw std::invalid_argument(std::string("weft: SchedulerOptions::") + rule);
    };
    require(std::isfinite(options.fixed_delta_time) && options.fixed_delta_time >= Clocks::shortest_step,
            "fixed_delta_time must be finite, and at least 0.00001.");
    require(options.max_delta_time > 0, "max_delta_time must be more than 0.");
    require(options.stack_size <= StackPool::largest_size, "stack_size must be at most 1 GiB.");
    require(options.max_coroutines > 0, "max_coroutines must be at least 1.");
    options.max_coroutines =
        std::min(options.max_coroutines, std::size_t{1} << 29);  // Positions have 32 bits.
    return options;
}

std::uint32_t next_id() noexcept {
    static std::atomic<std::uint32_t> last{0};
    return ++last;
}

}  // namespace

Core::Core(Scheduler& scheduler, SchedulerOptions given)
    : id(next_id()),
      options(checked(std::move(given))),
      facade(&scheduler),
      default_stacks(stacks.of_size(options.stack_size)),
      timeline(*this, Clocks(options.fixed_delta_time), nullptr),
      root(*this),
      skips(*this),
      thread_(thread_id()),
      stand_in_(*this),
      inbox(*this) {
    root.users = 2;  // It is never idle, and never deleted.
    results = new ResultPool(*this);
    describe_layout_once();
}

void Core::check_thread() const {
    const std::uint32_t claimant = claimed_by_.load(std::memory_order_relaxed);
    if (claimant != this_thread.id && claimant != unclaimed) {
        throw UsageError(
            "weft: a scheduler, or a handle or owner of it, was used from another thread than its own. "
            "Use Scheduler::post() to reach it from there.");
    }
}

void Core::claim_or_refuse() {
    std::uint32_t expected = unclaimed;
    if (!claimed_by_.compare_exchange_strong(expected, thread_id())) return check_thread();
    thread_.store(thread_id(), std::memory_order_relaxed);
    settle_float_flags();
}

std::uint32_t Core::index_of(Phase phase) const {
    if (Access::scheduler(phase) != 0 && Access::scheduler(phase) != id) {
        throw UsageError(
            "weft: a phase was used with another scheduler than the one whose add_phase() made it.");
    }
    return Access::index(phase);
}

std::string_view Core::name_of(Phase phase) const {
    constexpr std::array<std::string_view, built_in_phases> names{"FixedUpdate", "Update", "LateUpdate",
                                                                  "EndOfFrame"};
    const std::uint32_t index = index_of(phase);
    if (index < built_in_phases) return names[index];
    return std::next(added_phases.begin(), index - built_in_phases)->name;
}

void Core::begin_frame(const FrameStep& step) {
    if (frame_is_open) close_frame();  // The host left EndOfFrame out.
    frame_is_open = true;
    run_thread_hook();
    last_built_in = Phase::EndOfFrame;
    timeline.begin_frame(step);
    skips.begin_frame(step);
    if (observer != nullptr) observer->frame_began();
}

// Inlined into a frame, where the phase is known and most of this falls away.
WEFT_ALWAYS_INLINE inline void Core::run_pass(Phase phase) {
    if (Access::scheduler(phase) == 0) last_built_in = phase;
    if (observer != nullptr) observer->phase_began(phase);
    timeline.open_pass(phase, ++passes);
    if (skips.any()) skips.open_pass(phase);
    if (phase == Phase::Update) inbox.deliver();
    if (hook != nullptr) hook->before_waiters(phase);
    timeline.run_waiters();
    if (skips.any()) skips.finish_pass();
    timeline.close_pass();
    if (observer != nullptr) observer->phase_ended();
    if (phase == Phase::EndOfFrame) close_frame();
}

void Core::run(Phase phase) {
    if (const std::uint32_t index = index_of(phase); index >= built_in_phases) {
        std::next(added_phases.begin(), index - built_in_phases)->follows = last_built_in;
    }
    run_pass(phase);
}

void Core::run_frame(const FrameStep& step) {
    begin_frame(step);
    skips.note_own_steps();
    while (timeline.begin_fixed_step()) {
        run_pass(Phase::FixedUpdate);
        // However long the frame, steps that nobody sees take no time.
        if (timeline.clocks.step_is_due() && !timeline.has_waiters_for(Phase::FixedUpdate) &&
            (hook == nullptr || !hook->needs_fixed_steps())) {
            timeline.clocks.drop_steps(0);
        }
    }
    run_pass(Phase::Update);
    run_pass(Phase::LateUpdate);
    run_pass(Phase::EndOfFrame);
}

void Core::close_frame() {
    frame_is_open = false;
    if (skips.any()) skips.fast_forward_all();
    if (!unread_errors.empty()) report_unread_errors(false);
    if (observer != nullptr) observer->frame_ended();

    for (StackPool& pool : stacks) pool.decay();
    // A Result is needed for each stack, and for as long.
    const std::size_t wanted = default_stacks.free_count() + 1024;
    if (results->spares() > wanted) results->shrink(wanted, 256);
}

void Core::reserve_waits(std::size_t count) {
    inbox.reserve(count);
    waits.reserve(count);
}

void Core::add_wait_slot() {
    if (waits.size() == waits.capacity()) reserve_waits(2 * waits.size() + 16);
    waits.add_slot();
}

void Core::reserve(std::size_t count) {
    if (count > options.max_coroutines - task_count) {
        throw LimitError("weft: reserve(" + std::to_string(count) +
                         ") asks for more than max_coroutines allows.");
    }
    timeline.reserve(task_count + count);
    timeline.timers(static_cast<std::size_t>(ClockId::Game)).reserve(task_count + count);
    reserve_waits(task_count + count);
    results->reserve(count);
    default_stacks.reserve(count);
}

void Core::trim() noexcept {
    for (StackPool& pool : stacks) pool.trim();
    shared_stacks::trim();
    results->shrink(0);
    if (entries == 0) timeline.shrink();
    for (const Task& task : tasks) {
        const void* frames = task.context.stopped_at;
        if (!is_running(task) && task.stack.contains(frames)) task.stack.discard_below(frames);
    }
}

void Core::destroy() noexcept {
    if (entries == 0) return tear_down();
    doomed_ = true;
    facade = &stand_in_;
    ++stopping;
    const HostScope scope(*this);
    stop_everything_once(*this);
    report_unread_errors(true);
    on_error_is_gone_ = true;
}

void Core::tear_down() noexcept {
    doomed_ = false;
    ++stopping;
    // The last user need not be the thread that it belongs to, if that one has finished with it.
    thread_.store(thread_id(), std::memory_order_relaxed);
    claimed_by_.store(thread_id(), std::memory_order_relaxed);
    Inbox::forget_homes();
    {
        const HostScope scope(*this);
        while (!tasks.empty()) stop_everything_once(*this);
        skips.clear();
        hook.reset();
        inbox.close();
        while (!unread_errors.empty()) report_unread_errors(true);
    }
    while (Group* group = groups.pop_front()) {
        group->core = nullptr;
        if (group->abandoned) release(*group);
    }
    results->orphan();
    delete this;
}

}  // namespace weft::detail
