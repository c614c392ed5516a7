#include "scheduling/task/task_index.hpp"

#include <algorithm>

namespace weft::detail {

std::span<const TaskIndex::Entry> TaskIndex::entries(const List<Task, InSet>& tasks) {
    if (ended_ > entries_.size() / 2) {
        std::erase_if(entries_, [](const Entry& entry) { return entry.task == nullptr; });
        ended_ = 0;
    }
    Task* oldest_new = nullptr;
    for (Task* task = tasks.last(); task != nullptr && !task->ties().indexed; task = tasks.before(*task)) {
        oldest_new = task;
    }
    for (Task* task = oldest_new; task != nullptr; task = tasks.after(*task)) {
        entries_.push_back({task->id, task});
        task->edit_ties().indexed = true;
    }
    return entries_;
}

Task* TaskIndex::find(const List<Task, InSet>& tasks, std::uint64_t id) {
    const std::span all = entries(tasks);
    const auto found = std::ranges::lower_bound(all, id, {}, &Entry::id);
    return found != all.end() && found->id == id ? found->task : nullptr;
}

void TaskIndex::forget(const Task& indexed) noexcept {
    std::ranges::lower_bound(entries_, indexed.id, {}, &Entry::id)->task = nullptr;
    ++ended_;
}

}  // namespace weft::detail
