#include "http/transfer.hpp"

#include <cstdio>

namespace weft::detail::http {
namespace {

Clock::time_point deadline_after(Seconds timeout) {
    constexpr double for_ever = 1e9;  // Much more would overflow the clock.
    const std::chrono::duration<double> length(std::min(timeout.count, for_ever));
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(length);
}

}  // namespace

Transfer::Transfer(Request checked, Promise<Response> promise)
    : request(std::move(checked)),
      ends_at_(deadline_after(request.options.timeout)),
      promise_(std::move(promise)) {}

void Transfer::finish(Response response) noexcept {
    if (finished_.exchange(true)) return;
    try {
        promise_.set_value(std::move(response));
    } catch (const std::bad_alloc&) {
        promise_.operation().cancel();
    }
}

void Transfer::fail(const char* why, Response so_far) noexcept {
    std::string().swap(so_far.body);
    try {
        so_far.error = why;
    } catch (const std::bad_alloc&) {
        so_far.error = "out of memory";  // Short enough to need none.
    }
    finish(std::move(so_far));
}

void Transfer::time_out(Response so_far) noexcept {
    char why[120];
    if (Clock::now() >= ends_at_) {
        std::snprintf(why, sizeof why, "timed out after %g seconds (WWWOptions::timeout)",
                      request.options.timeout.count);
    } else {
        std::snprintf(why, sizeof why,
                      "timed out: it stalled, with no progress for %g seconds (WWWOptions::stall_timeout)",
                      request.options.stall_timeout.count);
    }
    fail(why, std::move(so_far));
}

void Transfer::note_moved() noexcept { stalls_at_ = deadline_after(request.options.stall_timeout); }

void Transfer::check_size(std::uintmax_t size) const {
    if (size <= request.options.max_size) return;
    throw Failure("the body is too large: more than " + std::to_string(request.options.max_size) +
                  " bytes (WWWOptions::max_size)");
}

void Transfer::expect(std::string& body, std::uintmax_t size) const {
    check_size(size);
    // A length is only a claim, so it cannot have all the memory that a raised limit would allow.
    constexpr std::uintmax_t most_reserved = std::uintmax_t{256} * 1024 * 1024;
    body.reserve(static_cast<std::size_t>(std::min(size, most_reserved)));
}

void Transfer::append(std::string& body, std::string_view more) const {
    check_size(std::uintmax_t{body.size()} + more.size());
    body.append(more);
}

void Transfer::set_progress(double received, double expected) const noexcept {
    if (expected > 0) promise_.set_progress(received / expected);
}

}  // namespace weft::detail::http
