#include "core/switching.hpp"

namespace weft {
namespace {

using detail::OwnerState;
using detail::Stop;
using detail::Task;
using detail::this_thread;

// The running coroutine, if `owner` is one of its local variables.
Task* task_with_local(const Owner* owner, const detail::Core* core) noexcept {
    Task* running = this_thread().running;
    return in_coroutine() && running->core == core && is_local_of(*running, running, owner) ? running
                                                                                            : nullptr;
}

}  // namespace

Owner::Owner() : Owner(Scheduler::current()) {}

Owner::Owner(Scheduler& scheduler) : CoroutineStarter(nullptr) {
    detail::Core& core = detail::Core::of(scheduler);
    Task* enclosing = task_with_local(this, &core);
    if (enclosing == nullptr) core.check_thread();
    state_ = &open_owner(core, enclosing);
}

Owner::Owner(AsScope /*tag*/) : CoroutineStarter(nullptr) {
    Task& enclosing = detail::acting_task("Owner::scope() was called");
    state_ = &open_owner(*enclosing.core, &enclosing);
}

Owner::~Owner() { dissolve(); }

MovableOwner& MovableOwner::operator=(MovableOwner&& other) noexcept {
    if (this != &other) {
        dissolve();
        take_over(other);
    }
    return *this;
}

void MovableOwner::take_over(MovableOwner& other) noexcept {
    state_ = std::exchange(other.state_, nullptr);
    if (state_ == nullptr || state_->enclosing == nullptr) return;
    const Task& enclosing = *state_->enclosing;
    if (!enclosing.fiber.stack.contains(this) && task_with_local(this, state_->core) != &enclosing)
        detach_scope(*state_);
}

void Owner::dissolve() noexcept {
    if (state_ == nullptr) return;
    close_owner(*state_);
    release(*std::exchange(state_, nullptr));
}

OwnerState& Owner::checked_state() const {
    OwnerState& checked = state();
    if (checked.core != nullptr) checked.core->check_thread();
    return checked;
}

bool Owner::stop_coroutine(const Coroutine<>& coroutine) {
    const Task* task = detail::task_of(coroutine);
    return task != nullptr && task->owner == state_ && coroutine.stop();
}

void Owner::stop_all_coroutines() {
    if (coroutine_count() != 0) detail::require_switching("a coroutine was stopped");
    if (state_ != nullptr) stop_all(checked_state(), Stop::Polite);
}

std::size_t Owner::coroutine_count() const noexcept { return state_ != nullptr ? state_->task_count : 0; }

void Owner::set_name(const std::string& name) {
    OwnerState& named = checked_state();
    named.name = std::string_view(name);
    if (named.enclosing != nullptr) ++named.core->owners_epoch;
}

std::string_view Owner::name() const noexcept {
    return state_ != nullptr ? std::string_view(state_->name) : "";
}
std::uint64_t Owner::id() const noexcept { return state_ != nullptr ? state_->id : 0; }

void Owner::set_parent(Owner& parent) {
    if (parent.state().core != checked_state().core) {
        throw UsageError("weft: an owner's parent must be on the same scheduler.");
    }
    detail::set_parent(*state_, parent.state_);
}

void Owner::clear_parent() { detail::set_parent(checked_state(), nullptr); }

void Owner::set_active(bool active) {
    detail::OwnerState& owner = checked_state();
    if (!active && owner.task_count != 0)
        detail::require_switching("an owner with coroutines was deactivated");
    owner.active_itself = active && !owner.destroyed;
    update_activity(owner);
}

bool Owner::is_active() const noexcept { return state_ != nullptr && state_->active; }

void Owner::pause() {
    checked_state().pause.pause(detail::set_by_caller());
    refresh(*state_);
}

void Owner::resume() {
    checked_state().pause.resume();
    refresh(*state_);
}

bool Owner::is_paused() const noexcept { return state_ != nullptr && state_->paused; }

bool Owner::is_paused_itself() const noexcept { return state_ != nullptr && state_->pause.is_set(); }

PauseToken Owner::hold() {
    checked_state().pause.add_hold(detail::set_by_caller());
    refresh(*state_);
    return PauseToken(state_, [](void* target) noexcept {
        OwnerState& held = *static_cast<OwnerState*>(target);
        held.pause.drop_hold();
        held.users == 0 ? last_users_left(held) : refresh(held);
    });
}

void Owner::set_time_scale(double scale) {
    checked_state().scale = detail::checked_scale(scale);
    state_->scaled_by = detail::set_by_caller();
    refresh(*state_);
}

double Owner::time_scale() const noexcept { return state_ != nullptr ? state_->scale : 1; }

bool Owner::admits_call() const {
    if (is_stopping() || !in_coroutine()) check_stop();
    const detail::OwnerState& owner = state();
    if (owner.core != nullptr && owner.core != detail::this_thread().running->core) {
        throw UsageError(
            "weft: call() needs an owner on the caller's own scheduler. Start a coroutine, and join it.");
    }
    return owner.active;
}

}  // namespace weft
