#pragma once

#include "http/request.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail::http {

using Clock = std::chrono::steady_clock;

struct Response {
    std::string error{};
    long status = 0;
    std::string url{};
    std::vector<HttpHeader> headers{};
    std::string body{};
};

// The working end of a WWW. A failure is a value of its promise too, so that it never reaches on_error.
class Transfer {
public:
    Transfer(Request checked, Promise<Response> promise);

    // The first call counts, from whichever thread.
    void finish(Response response) noexcept;
    void fail(const char* why, Response so_far = {}) noexcept;
    void time_out(Response so_far) noexcept;
    // Whether it has finished or been aborted, so that work on it should stop.
    [[nodiscard]] bool is_over() const noexcept { return finished_ || promise_.is_cancelled(); }

    // These three throw Failure for a body that is past the limit.
    void check_size(std::uintmax_t size) const;
    void expect(std::string& body, std::uintmax_t size) const;
    void append(std::string& body, std::string_view more) const;
    void set_progress(double received, double expected) const noexcept;

    // When it times out, unless it moves before then. It cannot stall while it is in a queue.
    [[nodiscard]] Clock::time_point deadline() const noexcept {
        return std::min(ends_at_, stalls_at_.load());
    }
    void note_moved() noexcept;
    void note_queued() noexcept { stalls_at_ = Clock::time_point::max(); }

    Request request;

private:
    const Clock::time_point ends_at_;
    std::atomic<Clock::time_point> stalls_at_{Clock::time_point::max()};
    Promise<Response> promise_;
    std::atomic<bool> finished_{false};
};

}  // namespace weft::detail::http
