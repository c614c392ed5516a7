#pragma once

#include "scheduling/task/task.hpp"

#include <vector>

namespace weft::detail {

// Finds coroutines by id. It catches up only when it is asked, so a program that never asks pays nothing.
class TaskIndex {
public:
    struct Entry {
        std::uint64_t id;
        Task* task;  // null if it has ended
    };

    // `tasks` are the live ones, oldest first. These give them in the same order.
    std::span<const Entry> entries(const List<Task, InSet>& tasks);
    Task* find(const List<Task, InSet>& tasks, std::uint64_t id);

    void forget(const Task& indexed) noexcept;

private:
    std::vector<Entry> entries_;
    std::size_t ended_ = 0;
};

}  // namespace weft::detail
