#include "scheduling/stopping.hpp"
#include "scheduling/thread_state.hpp"
#include "vocabulary/owner_group.hpp"

namespace weft {
namespace {

using detail::Group;
using detail::Task;
using detail::this_thread;

Group* make_group(detail::Core& core, Task* host) {
    core.check_thread();
    auto* group = new detail::OwnerGroup(core);
    plant(*group, host);
    return group;
}

// The running coroutine, if `owner` is one of its local variables.
Task* host_of(const Owner* owner, const detail::Core* core) noexcept {
    Task* running = this_thread.running;
    return running != nullptr && running->core == core && is_local_of(*running, owner) ? running : nullptr;
}

}  // namespace

void detail::refuse_argument_count(std::string_view name, std::size_t wanted, std::size_t given) {
    throw UsageError("weft: coroutine '" + std::string(name) + "' takes " + std::to_string(wanted) +
                     " arguments, and was started with " + std::to_string(given) + ".");
}

void detail::refuse_argument_type(std::string_view name, std::size_t index) {
    throw UsageError(
        "weft: argument " + std::to_string(index + 1) + " for coroutine '" + std::string(name) +
        "' has the wrong type. Starting by name converts nothing but a string literal or a std::ref.");
}

Owner::Owner() : Owner(Scheduler::current()) {}

Owner::Owner(Scheduler& scheduler) : CoroutineStarter(nullptr) {
    detail::Core& core = detail::Access::core(scheduler);
    group_ = make_group(core, host_of(this, &core));
}

Owner::Owner(AsScope /*tag*/) : CoroutineStarter(nullptr) {
    Task& host = detail::running_task("Owner::scope() was called");
    group_ = make_group(*host.core, &host);
}

Owner::Owner(Owner&& other) noexcept : CoroutineStarter(nullptr) { take_over(other); }

Owner& Owner::operator=(Owner&& other) noexcept {
    if (this != &other) {
        dissolve();
        take_over(other);
    }
    return *this;
}

Owner::~Owner() { dissolve(); }

void Owner::take_over(Owner& other) noexcept {
    group_ = std::exchange(other.group_, nullptr);
    if (group_ == nullptr || group_->host == nullptr) return;
    if (!group_->host->stack.contains(this) && host_of(this, group_->core) != group_->host)
        detach_scope(*group_);
}

void Owner::dissolve() noexcept {
    if (group_ == nullptr) return;
    if (group_->host != nullptr && group_->host == this_thread.running) close_scope(*group_);
    stop_group(*group_, true);
    release(*std::exchange(group_, nullptr));
}

Group& Owner::checked_group() const {
    Group& checked = group();
    if (checked.core != nullptr) checked.core->check_thread();
    return checked;
}

void Owner::add_named(std::string name, detail::NamedScript script) {
    as_owner(checked_group()).scripts.insert_or_assign(std::move(name), std::move(script));
}

WEFT_NOINLINE Coroutine<> Owner::start_named(std::string_view name, const detail::NamedArgument* arguments,
                                             std::size_t count) {
    detail::OwnerGroup& owner = as_owner(checked_group());
    const auto found = owner.scripts.find(name);
    if (found == owner.scripts.end()) {
        throw UsageError("weft: this owner has no coroutine named '" + std::string(name) +
                         "'. Add it with register_coroutine().");
    }
    const detail::NamedScript script = found->second;  // The coroutine may replace it, or destroy this owner.
    Coroutine<> started = script(owner, name, arguments, count);
    if (!started.is_done()) detail::Access::result(started)->task->started_from = WEFT_RETURN_ADDRESS();
    return started;
}

bool Owner::stop_coroutine(const Coroutine<>& coroutine) {
    const detail::Result* result = detail::Access::result(coroutine);
    return result != nullptr && result->task != nullptr && result->task->group == group_ && coroutine.stop();
}

bool Owner::stop_coroutine(std::string_view name) {
    if (group_ == nullptr || name.empty()) return false;
    std::vector<Coroutine<>> named;
    for (const Task& task : checked_group().tasks) {
        if (task.result->name == name) detail::Access::attach(named.emplace_back(), *task.result);
    }
    for (const Coroutine<>& coroutine : named) coroutine.stop();
    return !named.empty();
}

void Owner::stop_all_coroutines() {
    if (group_ != nullptr) stop_group(checked_group(), false);
}

std::size_t Owner::coroutine_count() const noexcept { return group_ != nullptr ? group_->task_count : 0; }

void Owner::set_active(bool active) {
    detail::OwnerGroup& owner = as_owner(checked_group());
    owner.active = active && !owner.destroyed;
    if (!active) stop_group(owner, false);
}

bool Owner::is_active() const noexcept { return group_ != nullptr && group_->active; }

void Owner::pause() {
    checked_group().paused_itself = true;
    refresh(*group_);
}

void Owner::resume() {
    checked_group().paused_itself = false;
    refresh(*group_);
}

bool Owner::is_paused() const noexcept { return group_ != nullptr && group_->paused; }

PauseToken Owner::hold() {
    ++checked_group().holds;
    refresh(*group_);
    return detail::Access::token(group_, [](void* target) noexcept {
        Group& held = *static_cast<Group*>(target);
        --held.holds;
        held.users == 0 ? group_unused(held) : refresh(held);
    });
}

void Owner::set_time_scale(double scale) {
    checked_group().scale = detail::checked_scale(scale);
    refresh(*group_);
}

double Owner::time_scale() const noexcept { return group_ != nullptr ? group_->scale : 1; }

}  // namespace weft
