#pragma once

#include <weft/www.hpp>

namespace weft::detail::http {

// Ends a transfer. Its message becomes WWW::error().
class Failure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// An http or https URL, as libcurl reads it.
struct Url {
    Url() = default;
    // Throws Failure for anything else. The message calls it `what`, and leaves out the URL, which may hold
    // a password.
    Url(std::string_view given, const std::string& what);

    // What a Location header that is sent for this URL means. Within one origin it keeps the user and
    // password.
    [[nodiscard]] Url follow(std::string_view location) const;

    std::string text;
    std::string scheme;
    std::string origin;  // scheme, host and port
};

// What to ask for next. It is checked, so that no part of it can be read as another by a server.
struct Request {
    // Both throw Failure.
    Request(Url address, WWWOptions given);
    Request(const std::filesystem::path& path, WWWOptions given);

    // Becomes the request that a redirect asks for. Throws Failure if it must not be followed.
    void redirect(long status, std::string_view location);
    [[nodiscard]] bool follows(long status) const noexcept;
    // Whether the method changes nothing on the server, and whether twice does no more than once.
    [[nodiscard]] bool is_read_only() const noexcept;
    [[nodiscard]] bool is_idempotent() const noexcept;

    Url url;                     // Empty for a file.
    std::filesystem::path file;  // Absolute, or empty for a URL.
    WWWOptions options;          // The method is never empty.
    unsigned redirects = 0;
};

bool equal_ignoring_case(std::string_view a, std::string_view b) noexcept;
bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) noexcept;
std::string_view trimmed(std::string_view text) noexcept;
const HttpHeader* find_header(const std::vector<HttpHeader>& headers, std::string_view name) noexcept;
// The comma-separated items in all headers of that name, as views into them.
std::vector<std::string_view> list_items(const std::vector<HttpHeader>& headers, std::string_view name);

}  // namespace weft::detail::http
