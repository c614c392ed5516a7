#pragma once

#include <weft/async.hpp>
#include <weft/yield.hpp>

#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// One header of a request or a response.
struct HttpHeader {
    std::string name;   ///< Such as "Content-Type".
    std::string value;  ///< It may be empty.
};

/// Options for a WWW. With a senseless one nothing is sent, and `error()` names it.
struct WWWOptions {
    /// Such as "PUT". If it is empty: POST when there is a body, and else GET.
    std::string method{};
    /// A redirect to another scheme, host or port keeps only the standard headers that describe the body or
    /// say what is wanted, such as Content-Type, Accept, Range and If-Match: any other may be a credential.
    /// Content-Length and Transfer-Encoding may not be given.
    std::vector<HttpHeader> headers{};
    /// Any bytes. Unless `headers` has a Content-Type, it is `application/x-www-form-urlencoded`.
    std::string body{};
    /// The most real time that the whole transfer may take, redirects included.
    Seconds timeout = std::numeric_limits<double>::infinity();
    /// The most real time that may pass with nothing sent or received, once it has left the queue. It may be
    /// infinite.
    Seconds stall_timeout = 30;
    /// The most bytes that the response's body may have, after decompression.
    std::size_t max_size = std::size_t{256} * 1024 * 1024;
    /// The most redirects to follow. With 0, a redirect is itself the response.
    unsigned max_redirects = 20;
    /// A PEM file of the certificates to trust, in place of the system's.
    std::string ca_file{};
    /// A proxy's URL, or "" for none. If it is not set, `http_proxy` and the like in the environment decide.
    std::optional<std::string> proxy{};
};

namespace detail {

class WWWState;

}  // namespace detail

/// A transfer from an http or https URL, or from a file, on other threads. It needs the library weft-http.
///
/// `yield_(www)` returns at once if it is done, and else in the first Update after it ends. Every failure is
/// shown by `error()`: none is thrown, or reported to `on_error`.
///
/// It is a copyable handle that any thread may use, with or without a scheduler. Dropping the last one aborts
/// the transfer, except that a POST, PUT or the like for which nobody has waited goes on to its end. A
/// default-made or moved-from handle is done, with an error.
class WWW {
public:
    /// A handle to no transfer.
    WWW() noexcept = default;
    /// Starts the transfer, and returns at once. No URL reads a file, wherever it came from.
    explicit WWW(std::string url, WWWOptions options = {});
    /// Starts to read a regular file, and returns at once. A relative path is resolved now. Of the options,
    /// the timeouts and `max_size` apply.
    [[nodiscard]] static WWW from_file(const std::filesystem::path& path, WWWOptions options = {});

    /// Whether it has ended, well or badly.
    [[nodiscard]] bool is_done() const noexcept;
    /// How much of the body has arrived, from 0 to 1. If its length is unknown, 0 until it is done.
    [[nodiscard]] double progress() const noexcept;
    /// Why it failed; a status of 400 or more is a failure. Empty on success, and until it is done.
    [[nodiscard]] std::string error() const;
    /// The last response's HTTP status. 0 until it is done, for a file, and if no response came.
    [[nodiscard]] long status_code() const noexcept;

    /// A copy of the body, byte for byte. It is whole or empty: a transfer that broke off keeps nothing.
    /// Like the four functions below, it throws NoValue if the transfer is not done.
    [[nodiscard]] std::string text() const;
    /// The body without a copy, valid while a handle lives.
    [[nodiscard]] std::span<const std::byte> bytes() const;
    /// The last response's headers, in the order in which they came. Trailers are left out.
    [[nodiscard]] std::vector<HttpHeader> headers() const;
    /// The first header of that name, whatever its case.
    [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
    /// The URL that the response came from, after redirects. Empty for a file, and if none came.
    [[nodiscard]] std::string url() const;

    /// Ends it at once with an error, and wakes its waiters. Returns false if it was already done.
    bool abort() const;

    /// See `to_wait()`.
    [[nodiscard]] detail::OperationWait as_wait() const noexcept;

private:
    std::shared_ptr<const detail::WWWState> state_;
};

}  // namespace weft
