
#include "http/network.hpp"

#include <weft/detail/process.hpp>

namespace weft {
namespace detail {

// What the handles share. The transfer does not hold it, so its end is that of the last handle.
class WWWState : Pinned {
public:
    explicit WWWState(AsyncOperation<http::Response> made) noexcept : operation(std::move(made)) {}
    ~WWWState() {
        if (outlives_handles && !operation.is_done()) return;
        try {
            if (!operation.cancel()) operation.value();
        } catch (const Error&) {  // Reading it keeps it from on_error.
        }
    }

    const AsyncOperation<http::Response> operation;
    // A request that changes something is made for that effect, so dropping it must not lose it. A wait
    // clears this: if the last handle then goes early, the waiter was stopped or has given up.
    mutable std::atomic<bool> outlives_handles{false};
};

}  // namespace detail

namespace {

using detail::http::Request;
using detail::http::Response;
using detail::http::Url;

// Null if it is not done, or ended with no response at all.
const Response* response_if_any(const detail::WWWState* state) noexcept {
    if (state == nullptr || !state->operation.is_done()) return nullptr;
    try {
        return &state->operation.value();
    } catch (...) {  // It was cancelled, or the process has forked.
        return nullptr;
    }
}

const Response& final_response(const detail::WWWState* state) {
    if (state != nullptr && !state->operation.is_done()) {
        throw NoValue("weft: the WWW is not done yet. Wait for it with yield_().");
    }
    static const detail::Immortal<Response> empty;
    const Response* response = response_if_any(state);
    return response != nullptr ? *response : empty.value;
}

// The request is made in here, so that what is wrong with it becomes the transfer's error.
template <class MakeRequest>
std::shared_ptr<const detail::WWWState> start(MakeRequest make_request) {
    using namespace detail::http;
    const Promise<Response> promise;
    auto state = std::make_shared<detail::WWWState>(promise.operation());
    try {
        start_network();
        promise.on_cancel(wake_network);
        promise.fail_after_fork(
            "the transfer was under way when the process forked, and goes on only in the parent");
        Request request = make_request();
        state->outlives_handles = !request.is_read_only();
        submit(std::make_shared<Transfer>(std::move(request), promise));
    } catch (const std::exception& error) {
        promise.set_value(Response{.error = error.what()});
    }
    return state;
}

}  // namespace

WWW::WWW(std::string url, WWWOptions options)
    : state_(start([&] { return Request(Url(url, "the URL"), std::move(options)); })) {}

WWW WWW::from_file(const std::filesystem::path& path, WWWOptions options) {
    WWW www;
    www.state_ = start([&] { return Request(path, std::move(options)); });
    return www;
}

bool WWW::is_done() const noexcept { return state_ == nullptr || state_->operation.is_done(); }
double WWW::progress() const noexcept { return is_done() ? 1 : state_->operation.progress(); }
bool WWW::abort() const { return state_ != nullptr && state_->operation.cancel(); }

std::string WWW::error() const {
    if (state_ == nullptr) return "this handle refers to no transfer";
    if (!is_done()) return {};
    try {
        return state_->operation.value().error;
    } catch (const OperationCancelled&) {
        return "the transfer was aborted";
    } catch (const Error& error) {
        return error.what();
    }
}

long WWW::status_code() const noexcept {
    const Response* response = response_if_any(state_.get());
    return response != nullptr ? response->status : 0;
}

std::string WWW::text() const { return final_response(state_.get()).body; }
std::vector<HttpHeader> WWW::headers() const { return final_response(state_.get()).headers; }
std::string WWW::url() const { return final_response(state_.get()).url; }

std::span<const std::byte> WWW::bytes() const {
    return std::as_bytes(std::span(final_response(state_.get()).body));
}

std::optional<std::string> WWW::header(std::string_view name) const {
    const HttpHeader* found = detail::http::find_header(final_response(state_.get()).headers, name);
    return found != nullptr ? std::optional(found->value) : std::nullopt;
}

detail::OperationWait WWW::as_wait() const noexcept {
    if (state_ == nullptr) return detail::OperationWait(nullptr);
    state_->outlives_handles = false;
    return state_->operation.described_as("a WWW");
}

}  // namespace weft
