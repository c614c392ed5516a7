#pragma once

#include <cstddef>
#include <vector>

namespace weft::detail {

// Who waits for whom. Coroutines are numbered from 0.
class WaitGraph {
public:
    struct Waiter {
        std::vector<std::size_t> awaited;
        // How many of those must move before it can, if all of its other waits end.
        std::size_t needed = 0;
    };

    explicit WaitGraph(std::vector<Waiter> waiters);

    [[nodiscard]] bool is_deadlocked(std::size_t waiter) const noexcept {
        return waiters_[waiter].needed != 0;
    }

    // Each deadlocked coroutine is in one of these, or waits for one. They share no member.
    [[nodiscard]] std::vector<std::vector<std::size_t>> cycles() const;

private:
    std::vector<Waiter> waiters_;
};

}  // namespace weft::detail
