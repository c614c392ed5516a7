#pragma once

#include <weft/detail/pinned.hpp>

#include <chrono>
#include <future>
#include <thread>

namespace weft::detail::http {

// A thread that may be stuck in a system call, on a dead network drive for one, and so can be left behind.
class Thread : Pinned {
public:
    template <class F>
    explicit Thread(F function) {
        std::promise<void> ending;
        ended_ = ending.get_future();
        thread_ = std::thread([function = std::move(function), ending = std::move(ending)]() mutable {
            function();
            ending.set_value();
        });
    }
    ~Thread() { has_ended() ? thread_.join() : thread_.detach(); }

    [[nodiscard]] bool has_ended() const { return wait_until({}); }
    bool wait_until(std::chrono::steady_clock::time_point limit) const {
        return ended_.wait_until(limit) == std::future_status::ready;
    }

private:
    std::future<void> ended_;
    std::thread thread_;
};

}  // namespace weft::detail::http
