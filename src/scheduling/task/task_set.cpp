#include "scheduling/task/task_set.hpp"

namespace weft::detail {
namespace {

std::uint32_t next_id() noexcept {
    static std::atomic<std::uint32_t> last{0};
    return ++last;
}

}  // namespace

TaskSet::TaskSet(std::size_t stack_size, std::size_t max_coroutines)
    : id(next_id()),
      most_tasks(max_coroutines),
      default_stacks(stacks.of_size(stack_size)),
      results(new ResultPool(*this)),
      root(*this),
      home_(this_thread().id) {
    root.users = 2;  // It is never idle, and never deleted.
}

void TaskSet::check_thread() const {
    const std::uint32_t claimant = claimed_by_.load(std::memory_order_relaxed);
    if (claimant != this_thread().id && claimant != unclaimed) {
        throw UsageError(
            "weft: a scheduler, or a handle or owner of it, was used from another thread than its own. "
            "Use Scheduler::post() to reach it from there, or move_to_this_thread() between frames.");
    }
}

void TaskSet::claim_or_refuse(const ThreadState& caller) {
    std::uint32_t expected = unclaimed;
    claimed_by_.compare_exchange_strong(expected, caller.id) ? bind_to(caller) : check_thread();
}

void TaskSet::bind_to(const ThreadState& caller) noexcept {
    home_.store(caller.id, std::memory_order_relaxed);
    claimed_by_.store(caller.id, std::memory_order_relaxed);
    settle_float_flags();
}

void TaskSet::report_unread(Result& result) noexcept {
    result.unlink();
    report({"an unnamed coroutine", &result}, result.error);
}

void TaskSet::report_fault(const Task& task, const char* what) noexcept {
    report_fault(*task.result, task.group, what);
}

void TaskSet::report_fault(Result& result, Group* group, const char* what) noexcept {
    std::exception_ptr error;
    try {
        throw UsageError("weft: " + label(result) + " " + what);
    } catch (...) {
        error = std::current_exception();
    }
    const ResultRef kept(result);
    report({"an unnamed coroutine", &result, group}, error);
}

// Each scope on the way remembers the answer, or an error that climbs deep scopes would take quadratic time.
const Group& TaskSet::owner_of(Group& group) const noexcept {
    const auto needs_a_look = [this](const Group& at) {
        return at.enclosing != nullptr && at.name.empty() && at.known_owner_epoch != owners_epoch_;
    };
    if (group.is_hidden && group.parent != nullptr) return *group.parent;
    Group* top = &group;
    while (needs_a_look(*top)) top = top->enclosing->group;
    const Group* owner = top->known_owner_epoch == owners_epoch_ ? top->known_owner : top;
    for (Group* at = &group; at != top; at = at->enclosing->group) {
        at->known_owner = owner;
        at->known_owner_epoch = owners_epoch_;
    }
    return *owner;
}

}  // namespace weft::detail
