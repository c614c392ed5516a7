#include "diagnostics/wait_graph.hpp"

#include <algorithm>

namespace weft::detail {

// Whoever can move is taken to end, and so to free those who wait for it. The rest are deadlocked.
WaitGraph::WaitGraph(std::vector<Waiter> waiters) : waiters_(std::move(waiters)) {
    std::vector<std::vector<std::size_t>> awaited_by(waiters_.size());
    std::vector<std::size_t> moving;
    for (std::size_t waiter = 0; waiter < waiters_.size(); ++waiter) {
        for (const std::size_t other : waiters_[waiter].awaited) awaited_by[other].push_back(waiter);
        if (!is_deadlocked(waiter)) moving.push_back(waiter);
    }
    while (!moving.empty()) {
        const std::size_t ended = moving.back();
        moving.pop_back();
        for (const std::size_t waiter : awaited_by[ended]) {
            if (is_deadlocked(waiter) && --waiters_[waiter].needed == 0) moving.push_back(waiter);
        }
    }
}

std::vector<std::vector<std::size_t>> WaitGraph::cycles() const {
    std::vector<std::vector<std::size_t>> found;
    std::vector<bool> seen(waiters_.size());
    for (std::size_t first = 0; first < waiters_.size(); ++first) {
        if (!is_deadlocked(first)) continue;
        std::vector<std::size_t> path;
        std::size_t at = first;
        while (!seen[at]) {
            seen[at] = true;
            path.push_back(at);
            at = *std::ranges::find_if(waiters_[at].awaited,
                                       [this](std::size_t other) { return is_deadlocked(other); });
        }
        const auto start = std::ranges::find(path, at);
        if (start != path.end()) found.emplace_back(start, path.end());
    }
    return found;
}

}  // namespace weft::detail
