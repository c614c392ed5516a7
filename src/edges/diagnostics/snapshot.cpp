#include "edges/diagnostics/snapshot.hpp"

#include "fiber/memory.hpp"

#include <algorithm>

namespace weft {
namespace detail {

Snapshot::Calls Snapshot::calls_of(Task& task) {
    const CallStack stack = stacks_.of(task);
    Calls calls{{}, stack.whole};
    for (const std::uintptr_t address : stack.return_addresses) {
        for (const CodePlace& place : symbols_.user_calls(address)) {
            if (calls.places.empty() || !is_same_lambda(*calls.places.back(), place))
                calls.places.push_back(&place);
        }
    }
    return calls;
}

std::vector<CoroutineInfo> Snapshot::describe_all(TaskSet& set, const Deadlocks& deadlocks) {
    std::vector<CoroutineInfo> all;
    all.reserve(set.task_count);
    for (Task& task : set.tasks) {
        CoroutineInfo info = describe(task);
        info.deadlocked = std::ranges::binary_search(deadlocks.stuck, task.id);
        {
            const sanitizers::Unchecked reading_dead_frames;
            info.stack_high_water = memory::used_depth(task.fiber.stack.low, task.fiber.stack.size);
        }
        if (info.started_at.file.empty()) info.started_at = start_of(task, all);
        if (!info.running && info.waiting_at.file.empty()) {
            const Calls calls = calls_of(task);
            if (!calls.places.empty()) info.waiting_at = *calls.places.front();
        }
        all.push_back(std::move(info));
    }
    return all;
}

CodePlace Snapshot::start_of(const Task& task, const std::vector<CoroutineInfo>& older) {
    // A combinator's child was started where its parent now waits for it.
    for (const Registration& wait : task.ties().joiners) {
        if (wait.join_kind != JoinKind::Return || wait.task != outer_task(task)) continue;
        const auto parent = std::ranges::lower_bound(older, wait.task->id, {}, &CoroutineInfo::id);
        if (parent != older.end() && parent->id == wait.task->id) return parent->waiting_at;
    }
    const auto& calls = symbols_.user_calls(reinterpret_cast<std::uintptr_t>(task.started_from));
    return calls.empty() ? CodePlace{} : calls.front();
}

}  // namespace detail

std::vector<CoroutineInfo> Scheduler::snapshot() const {
    core_->check_thread();
    return detail::Snapshot().describe_all(*core_, find_deadlocks(*core_));
}

std::vector<CodePlace> Scheduler::call_stack(std::uint64_t id) const {
    core_->check_thread();
    std::vector<CodePlace> places;
    if (detail::Task* task = core_->index.find(core_->tasks, id)) {
        detail::Snapshot snapshot;
        for (const CodePlace* place : snapshot.calls_of(*task).places) places.push_back(*place);
    }
    return places;
}

}  // namespace weft
