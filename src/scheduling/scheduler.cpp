// The public face of Core: it checks what the host asks for.

#include "scheduling/stopping.hpp"
#include "scheduling/thread_state.hpp"

#include <cmath>

namespace weft {
namespace {

using detail::Clocks;
using detail::Core;
using detail::FrameStep;
using detail::HostScope;

[[noreturn]] WEFT_COLD void refuse_nested_tick() {
    throw UsageError(
        "weft: a scheduler was ticked from inside one of its own coroutines or callbacks. Wait with yield_ "
        "instead.");
}

[[noreturn]] WEFT_COLD void refuse_dt(double dt) {
    throw std::invalid_argument("weft: dt must be from 0 to 4e9 seconds, not " + std::to_string(dt) + ".");
}

// Throws unless the host may drive the scheduler now.
Core& driven(Core& core) {
    core.claim_thread();
    if (core.entries != 0) refuse_nested_tick();
    return core;
}

double checked_dt(Seconds dt) {
    if (!(dt.count >= 0 && dt.count <= Clocks::last_time)) refuse_dt(dt.count);
    return dt.count;
}

void check_range(const Core& core, ClockId clock, double step) {
    if (core.timeline.clocks.now(clock) + step > Clocks::last_time) {
        throw std::invalid_argument("weft: this step would take a clock past its limit of 4e9 seconds.");
    }
}

FrameStep checked_step(const Core& core, const FrameStep& step) {
    check_range(core, ClockId::Unscaled, step.unscaled);
    check_range(core, ClockId::Game, step.game);
    return step;
}

FrameStep step_by(const Core& core, Seconds dt) {
    const double seconds = checked_dt(dt);
    return checked_step(core, {1, seconds, std::min(seconds, core.options.max_delta_time) * core.time_scale});
}

FrameStep step_to(const Core& core, std::uint64_t frame, double time) {
    const Clocks& clocks = core.timeline.clocks;
    const double now = clocks.now(ClockId::Unscaled);
    if (frame < clocks.frame() || frame > Clocks::last_frame || !(time >= now)) {
        throw std::invalid_argument("weft: cannot go from frame " + std::to_string(clocks.frame()) + " at " +
                                    std::to_string(now) + " s to frame " + std::to_string(frame) + " at " +
                                    std::to_string(time) +
                                    " s. Neither may go backwards, nor frames past 2^53.");
    }
    const double dt = checked_dt(time - now);
    const double most_stepped = core.options.max_delta_time * std::max(core.time_scale, 1.0);
    return checked_step(core, {frame - clocks.frame(), dt, dt * core.time_scale, most_stepped, time});
}

void run_frame(Core& core, const FrameStep& step) {
    const HostScope scope(core);
    core.run_frame(step);
}

void open_frame(Core& core, const FrameStep& step) {
    const HostScope scope(core);
    core.begin_frame(step);
}

}  // namespace

detail::Group& CoroutineStarter::refuse_moved_from() {
    throw UsageError("weft: an Owner was used after it had been moved from.");
}

Scheduler::Scheduler() : Scheduler(SchedulerOptions{}) {}

Scheduler::Scheduler(SchedulerOptions options)
    : CoroutineStarter(nullptr), core_(new Core(*this, std::move(options))) {
    group_ = &core_->root;
}

Scheduler::Scheduler(Core& core) noexcept : CoroutineStarter(&core.root), core_(&core), stands_in_(true) {}

Scheduler::~Scheduler() {
    if (!stands_in_) core_->destroy();
}

CurrentGuard Scheduler::make_current() { return CurrentGuard(core_->id); }

void Scheduler::tick(Seconds dt) { run_frame(*core_, step_by(driven(*core_), dt)); }
void Scheduler::begin_frame(Seconds dt) { open_frame(*core_, step_by(driven(*core_), dt)); }

void Scheduler::tick_to(std::uint64_t frame, double time) {
    run_frame(*core_, step_to(driven(*core_), frame, time));
}

void Scheduler::begin_frame_to(std::uint64_t frame, double time) {
    open_frame(*core_, step_to(driven(*core_), frame, time));
}

bool Scheduler::begin_fixed_step() {
    driven(*core_).skips.note_own_steps();
    return core_->timeline.begin_fixed_step();
}

void Scheduler::begin_fixed_step(Seconds dt) {
    check_range(driven(*core_), ClockId::Fixed, checked_dt(dt));
    core_->timeline.clocks.begin_step(dt.count);
    core_->skips.note_host_step(dt.count);
}

void Scheduler::run(Phase phase) {
    Core& core = driven(*core_);
    const HostScope scope(core);
    core.run(phase);
}

Phase Scheduler::add_phase(std::string name) {
    core_->check_thread();
    const auto index = static_cast<std::uint32_t>(Core::built_in_phases + core_->added_phases.size());
    core_->added_phases.push_back({std::move(name), Phase::Update});
    return detail::Access::phase(index, core_->id);
}

std::string_view Scheduler::phase_name(Phase phase) const { return core_->name_of(phase); }

std::uint64_t Scheduler::frame() const noexcept { return core_->timeline.clocks.frame(); }
double Scheduler::time() const noexcept { return core_->timeline.clocks.time(); }
double Scheduler::unscaled_time() const noexcept { return core_->timeline.clocks.now(ClockId::Unscaled); }
double Scheduler::delta_time() const noexcept { return core_->timeline.clocks.delta(); }
double Scheduler::unscaled_delta_time() const noexcept { return core_->timeline.clocks.unscaled_delta(); }
double Scheduler::time_scale() const noexcept { return core_->time_scale; }
std::size_t Scheduler::coroutine_count() const noexcept { return core_->task_count; }

void Scheduler::set_time_scale(double scale) {
    core_->check_thread();
    core_->time_scale = detail::checked_scale(scale);
}

bool Scheduler::stop_coroutine(const Coroutine<>& coroutine) {
    const detail::Result* result = detail::Access::result(coroutine);
    return result != nullptr && result->pool->core == core_ && coroutine.stop();
}

void Scheduler::stop_all_coroutines() {
    core_->check_thread();
    stop_all(*core_);
}

void Scheduler::post_function(std::function<void()> function) { core_->inbox.post(std::move(function)); }

void Scheduler::reserve(std::size_t count) {
    core_->check_thread();
    core_->reserve(count);
}

void Scheduler::trim() {
    core_->check_thread();
    core_->trim();
}

}  // namespace weft
