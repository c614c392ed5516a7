// Scheduler's methods, which check what the engine asks for. Those for diagnostics are in that folder, so
// that a program which does not use them does not link them.

#include "core/switching.hpp"
#include "fiber/shared_stacks.hpp"

namespace weft {
namespace {

using detail::CallbackScope;
using detail::Clocks;
using detail::Core;
using detail::FrameAdvance;

[[noreturn]] WEFT_COLD void refuse_nested_tick() {
    throw UsageError(
        "weft: a scheduler was ticked from inside one of its own coroutines or callbacks. Wait with yield_ "
        "instead.");
}

[[noreturn]] WEFT_COLD void refuse_dt(double dt) {
    throw std::invalid_argument("weft: dt must be from 0 to 4e9 seconds, not " + std::to_string(dt) + ".");
}

SchedulerOptions checked(SchedulerOptions options) {
    const auto require = [](bool sensible, const char* rule) {
        if (!sensible) throw std::invalid_argument(std::string("weft: SchedulerOptions::") + rule);
    };
    require(std::isfinite(options.fixed_delta_time) && options.fixed_delta_time >= Clocks::shortest_step,
            "fixed_delta_time must be finite, and at least 0.00001.");
    require(options.max_delta_time > 0, "max_delta_time must be more than 0.");
    require(options.stack_size <= detail::StackPool::largest_size, "stack_size must be at most 1 GiB.");
    require(options.max_coroutines > 0, "max_coroutines must be at least 1.");
    options.max_coroutines =
        std::min(options.max_coroutines, std::size_t{1} << 29);  // Positions have 32 bits.
    return options;
}

// Throws unless the engine may run a part of a frame now.
Core& checked_for_frames(Core& core, const detail::ThreadState& thread = detail::this_thread()) {
    core.bind_or_check_thread(thread);
    if (core.is_entered()) refuse_nested_tick();
    return core;
}

// The same, and then runs a part that calls the game's code.
void run_part(Core& core, std::invocable<Core&> auto part) {
    detail::ThreadState& thread = detail::this_thread();
    detail::require_switching("a scheduler was ticked");
    const CallbackScope scope(checked_for_frames(core, thread), nullptr, thread);
    part(core);
}

double checked_dt(Seconds dt) {
    if (!(dt.count >= 0 && dt.count <= Clocks::last_time)) refuse_dt(dt.count);
    return dt.count;
}

void check_range(const Core& core, ClockId clock, double amount) {
    if (core.real_time.clocks.now(clock) + amount > Clocks::last_time) {
        throw std::invalid_argument("weft: this step would take a clock past its limit of 4e9 seconds.");
    }
}

FrameAdvance checked_advance(const Core& core, const FrameAdvance& by) {
    check_range(core, ClockId::Unscaled, by.unscaled);
    check_range(core, ClockId::Game, by.game);
    return by;
}

FrameAdvance advance_by(const Core& core, Seconds dt) {
    const double seconds = checked_dt(dt);
    const double capped = std::min(seconds, core.options.max_delta_time);
    return checked_advance(core, {1, seconds, capped * core.frame.time_scale, capped});
}

FrameAdvance advance_to(const Core& core, std::uint64_t frame, double time) {
    const Clocks& clocks = core.real_time.clocks;
    const double now = clocks.now(ClockId::Unscaled);
    if (frame < clocks.frame() || frame > Clocks::last_frame || !(time >= now)) {
        throw std::invalid_argument("weft: cannot go from frame " + std::to_string(clocks.frame()) + " at " +
                                    std::to_string(now) + " s to frame " + std::to_string(frame) + " at " +
                                    std::to_string(time) +
                                    " s. Neither may go backwards, nor frames past 2^53.");
    }
    const double dt = checked_dt(time - now);
    const double most_stepped = core.options.max_delta_time * std::max(core.frame.time_scale, 1.0);
    return checked_advance(core,
                           {frame - clocks.frame(), dt, dt * core.frame.time_scale, dt, most_stepped, time});
}

}  // namespace

Scheduler::Scheduler() : Scheduler(SchedulerOptions{}) {}

Scheduler::Scheduler(SchedulerOptions options)
    : CoroutineStarter(nullptr), core_(Core::make(*this, checked(std::move(options)))) {
    state_ = &core_->root;
}

Scheduler::Scheduler(Core& core) noexcept : CoroutineStarter(&core.root), core_(&core), stands_in_(true) {}

Scheduler::~Scheduler() {
    if (!stands_in_) core_->destroy();
}

Scheduler& Scheduler::instance() {
    Scheduler*& instance = detail::default_scheduler();
    if (instance == nullptr) {
        instance = new Scheduler();
        instance->is_default_ = true;
        detail::this_thread().unticked = instance->core_;
    }
    return *instance;
}

Scheduler& Scheduler::current() { return *detail::current_owner().core->facade; }

Scheduler* Scheduler::find_current() noexcept {
    const Core* core = Core::find_current();
    return core != nullptr ? core->facade : nullptr;
}

CurrentGuard Scheduler::make_current() { return CurrentGuard(core_->id); }

void detail::check_tick(const Core& core, Seconds dt) { advance_by(core, dt); }

void Scheduler::tick(Seconds dt) {
    run_part(*core_, [dt](Core& core) { core.run_frame(advance_by(core, dt)); });
}

void Scheduler::begin_frame(Seconds dt) {
    run_part(*core_, [dt](Core& core) { core.begin_frame(advance_by(core, dt)); });
}

void Scheduler::tick_to(std::uint64_t frame, double time) {
    run_part(*core_, [=](Core& core) { core.run_frame(advance_to(core, frame, time)); });
}

void Scheduler::begin_frame_to(std::uint64_t frame, double time) {
    run_part(*core_, [=](Core& core) { core.begin_frame(advance_to(core, frame, time)); });
}

bool Scheduler::begin_fixed_step() {
    checked_for_frames(*core_).frame.own_fixed_step = 0;
    return core_->real_time.begin_fixed_step();
}

void Scheduler::begin_fixed_step(Seconds dt) {
    check_range(checked_for_frames(*core_), ClockId::Fixed, checked_dt(dt));
    core_->real_time.clocks.begin_step(dt.count);
    if (dt.count > 0) core_->frame.own_fixed_step = std::max(dt.count, Clocks::shortest_step);
}

void Scheduler::run(Phase phase) {
    run_part(*core_, [phase](Core& core) {
        core.run_callbacks(phase);
        core.run_waiters(phase);
    });
}

void Scheduler::run_callbacks(Phase phase) {
    run_part(*core_, [phase](Core& core) { core.run_callbacks(phase); });
}

void Scheduler::run_waiters(Phase phase) {
    run_part(*core_, [phase](Core& core) { core.run_waiters(phase); });
}

void Scheduler::move_to_this_thread() {
    if (core_->is_entered()) {
        throw UsageError(
            "weft: move_to_this_thread() was called while the scheduler was running. Call it between "
            "frames.");
    }
    if (is_default_ && core_->home_thread() != detail::this_thread().id) {
        throw UsageError(
            "weft: Scheduler::instance() ends with its thread, and cannot move. Make a Scheduler of your "
            "own.");
    }
    core_->move_to_this_thread();
}

const SchedulerOptions& Scheduler::options() const noexcept { return core_->options; }

Phase Scheduler::add_phase(const std::string& name) {
    core_->check_thread();
    return core_->frame.phases.add(name);
}

std::string_view Scheduler::phase_name(Phase phase) const { return core_->frame.phases.name_of(phase); }

std::uint64_t Scheduler::frame() const noexcept { return core_->real_time.clocks.frame(); }
double Scheduler::time() const noexcept { return core_->real_time.clocks.time(); }
double Scheduler::unscaled_time() const noexcept { return core_->real_time.clocks.now(ClockId::Unscaled); }
double Scheduler::delta_time() const noexcept { return core_->real_time.clocks.delta(); }
double Scheduler::unscaled_delta_time() const noexcept { return core_->real_time.clocks.unscaled_delta(); }
double Scheduler::time_scale() const noexcept { return core_->frame.time_scale; }
std::size_t Scheduler::coroutine_count() const noexcept { return core_->task_count; }

void Scheduler::set_time_scale(double scale) {
    core_->check_thread();
    core_->frame.time_scale = detail::checked_scale(scale);
    core_->frame.time_scale_by = detail::set_by_caller();
}

ClockState Scheduler::clocks() const noexcept {
    const Clocks& now = core_->real_time.clocks;
    return {now.frame(), now.now(ClockId::Game), now.now(ClockId::Unscaled), now.since_last_step()};
}

void Scheduler::set_clocks(const ClockState& state) {
    core_->check_thread();
    if (core_->is_entered() || core_->real_time.is_in_pass() || core_->task_count != 0) {
        throw UsageError(
            "weft: set_clocks() was called in a frame, or while the scheduler had coroutines. Set the clocks "
            "first, and then start the scripts.");
    }
    const auto is_time = [](double seconds) { return seconds >= 0 && seconds <= Clocks::last_time; };
    if (state.frame > Clocks::last_frame || !is_time(state.time) || !is_time(state.unscaled_time) ||
        !is_time(std::abs(state.unstepped)) || state.unstepped > state.time) {
        throw std::invalid_argument("weft: set_clocks() was given a frame or a time that is out of range.");
    }
    core_->skips.clear();
    core_->real_time.shrink();  // Its queues remember how far the clocks had come.
    core_->real_time.clocks = Clocks(core_->options.fixed_delta_time, state.frame, state.time,
                                     state.unscaled_time, state.unstepped);
}

bool Scheduler::stop_coroutine(const Coroutine<>& coroutine) {
    const detail::Result* result = detail::Result::of(coroutine);
    return result != nullptr && result->pool->core == core_ && coroutine.stop();
}

void Scheduler::stop_all_coroutines() {
    core_->check_thread();
    if (core_->task_count != 0) detail::require_switching("a coroutine was stopped");
    stop_all(*core_);
}

Coroutine<> Scheduler::find(std::uint64_t id) const {
    core_->check_thread();
    return handle_to(core_->find(id));
}

ObserverGuard Scheduler::observe(Observer& observer) {
    core_->check_thread();
    return {core_->id, core_->observers.add(observer)};
}

void Scheduler::post_function(std::function<void()> function) { core_->inbox.post(std::move(function)); }

void Scheduler::reserve(std::size_t count) {
    core_->check_thread();
    if (count > core_->options.max_coroutines - core_->task_count) {
        throw LimitError("weft: reserve(" + std::to_string(count) +
                         ") asks for more than max_coroutines allows.");
    }
    const std::size_t total = core_->task_count + count;
    core_->real_time.reserve(total);
    core_->real_time.timers(detail::index_of(ClockId::Game)).reserve(total);
    core_->reserve_waits(total);
    core_->results->reserve(count);
    core_->default_stacks.reserve(count);
}

void Scheduler::trim() {
    core_->check_thread();
    core_->stacks->trim();
    detail::shared_stacks::trim(core_->generator_stacks.get());
    core_->results->shrink(0);
    core_->spare_blocks.shrink(0);
    if (!core_->is_entered()) core_->shrink_tables();
    for (const detail::Task& task : core_->tasks) {
        const void* frames = task.fiber.context.stopped_at;
        if (!is_running(task) && task.fiber.stack.contains(frames)) task.fiber.stack.discard_below(frames);
    }
}

}  // namespace weft
