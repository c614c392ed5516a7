#include "http/request.hpp"

#include <curl/curl.h>

#include <algorithm>

namespace weft::detail::http {
namespace {

// Not <cctype>, whose answers depend on the locale.
char lower(char c) noexcept { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_control(char c) noexcept { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

bool is_token(std::string_view text) noexcept {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
    return !text.empty() &&
           std::ranges::all_of(text, [&](char c) { return allowed.find(lower(c)) != allowed.npos; });
}

void refuse_controls(std::string_view text, const std::string& what, bool allow_tabs = false) {
    if (std::ranges::any_of(text, [&](char c) { return is_control(c) && !(allow_tabs && c == '\t'); })) {
        throw Failure(what + " contains a line break or another control character");
    }
}

void check(const HttpHeader& header) {
    refuse_controls(header.name, "a header's name");
    if (!is_token(header.name)) throw Failure("'" + header.name + "' is not a valid header name");
    refuse_controls(header.value, "the value of the header " + header.name, true);
    if (is_one_of(header.name, {"Content-Length", "Transfer-Encoding"})) {
        throw Failure("the header " + header.name + " follows from the body, and may not be given");
    }
}

// Without these a server would misread the body, and without the body they are false.
bool describes_body(std::string_view name) noexcept {
    return is_one_of(name, {"Content-Digest", "Content-Disposition", "Content-Encoding", "Content-Language",
                            "Content-Location", "Content-MD5", "Content-Range", "Content-Type", "Digest",
                            "Expect", "Last-Modified", "Repr-Digest"});
}

// These say what is wanted, and on what condition. Any header that is not known may be a credential.
bool qualifies_request(std::string_view name) noexcept {
    return is_one_of(name, {"Accept", "Accept-Charset", "Accept-Encoding", "Accept-Language", "Cache-Control",
                            "Idempotency-Key", "If-Match", "If-Modified-Since", "If-None-Match", "If-Range",
                            "If-Unmodified-Since", "Pragma", "Prefer", "Range", "User-Agent"});
}

bool has_scheme(std::string_view url, const std::string& scheme) {
    return equal_ignoring_case(url.substr(0, scheme.size() + 1), scheme + ":");
}

// A request's first line may hold neither a space nor a byte outside ASCII. libcurl decodes a host again.
std::string percent_encoded(std::string_view text) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string encoded;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        byte == ' ' || byte > 127 ? encoded += {'%', digits[byte / 16], digits[byte % 16]} : encoded += c;
    }
    return encoded;
}

// Removes and returns all from the first `mark` on. With the mark, an empty part differs from a missing one.
std::string cut_off(std::string& text, char mark) {
    const std::size_t place = std::min(text.find(mark), text.size());
    std::string tail = text.substr(place);
    text.resize(place);
    return tail;
}

// libcurl's parser. Its errors call the URL `what`.
class ParsedUrl {
public:
    ParsedUrl(const std::string& text, const std::string& what) : what_(what) {
        if (handle_ == nullptr) throw std::bad_alloc();
        set(CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    }

    void set(CURLUPart which, const std::string& text, unsigned flags = 0) {
        require(curl_url_set(handle_.get(), which, text.c_str(), flags));
    }
    // Empty for a missing user or password.
    [[nodiscard]] std::string part(CURLUPart which, unsigned flags = 0) const {
        char* found = nullptr;
        const CURLUcode code = curl_url_get(handle_.get(), which, &found, flags);
        if (code == CURLUE_NO_USER || code == CURLUE_NO_PASSWORD) return {};
        require(code);
        return std::unique_ptr<char, decltype(&curl_free)>(found, curl_free).get();
    }

private:
    void require(CURLUcode code) const {
        if (code == CURLUE_OK) return;
        const char* reason =
            code == CURLUE_BAD_SCHEME ? "it must begin with http:// or https://" : curl_url_strerror(code);
        throw Failure(what_ + " is malformed: " + reason);
    }

    const std::string& what_;
    std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

}  // namespace

Url::Url(std::string_view given, const std::string& what) {
    given = trimmed(given);
    refuse_controls(given, what);
    text = percent_encoded(given);
    if (has_scheme(text, "file")) {
        throw Failure(what +
                      " names a file, and only http and https are allowed: write WWW::from_file(path)");
    }

    const ParsedUrl parsed(text, what);
    scheme = parsed.part(CURLUPART_SCHEME);
    std::ranges::transform(scheme, scheme.begin(), lower);
    if (scheme != "http" && scheme != "https") {
        throw Failure(what + " has the scheme '" + scheme + "': only http and https are allowed");
    }
    origin =
        scheme + "://" + parsed.part(CURLUPART_HOST) + ":" + parsed.part(CURLUPART_PORT, CURLU_DEFAULT_PORT);
}

// RFC 3986, section 5.2. libcurl 7.88 misplaces a lone fragment, takes a slash in the base's fragment for
// part of its path, and loses empty queries and segments, so it is left only the authority and the dot
// segments.
Url Url::follow(std::string_view location) const {
    const std::string what = "the target of a redirect";
    refuse_controls(location, what);
    if (has_scheme(location, "file")) throw Failure("a redirect to a file was refused");
    if (has_scheme(location, scheme)) location.remove_prefix(scheme.size() + 1);

    std::string base = text;
    std::string reference = percent_encoded(location);
    const std::string base_fragment = cut_off(base, '#');
    const std::string base_query = cut_off(base, '?');
    std::string fragment = cut_off(reference, '#');
    std::string query = cut_off(reference, '?');
    if (fragment.empty()) fragment = base_fragment;  // RFC 9110, section 10.2.2
    if (reference.empty() && query.empty()) query = base_query;

    ParsedUrl target(base, what);
    const std::string user = target.part(CURLUPART_USER);
    const std::string password = target.part(CURLUPART_PASSWORD);
    if (!reference.empty()) {
        const bool is_relative_path = reference.front() != '/' && reference.find(':') >= reference.find('/');
        if (is_relative_path) {
            base = target.part(CURLUPART_URL);  // This has a path, even if it is only "/".
            reference.insert(0, base, 0, base.rfind('/') + 1);
        }
        target.set(CURLUPART_URL, reference, CURLU_NON_SUPPORT_SCHEME);
    }

    const auto whole = [&] { return Url(target.part(CURLUPART_URL) + query + fragment, what); };
    Url next = whole();
    const bool has_own = !(target.part(CURLUPART_USER) + target.part(CURLUPART_PASSWORD)).empty();
    if (has_own || (user + password).empty() || !equal_ignoring_case(next.origin, origin)) return next;
    target.set(CURLUPART_USER, user);
    if (!password.empty()) target.set(CURLUPART_PASSWORD, password);
    return whole();
}

Request::Request(Url address, WWWOptions given) : url(std::move(address)), options(std::move(given)) {
    std::string& method = options.method;
    if (method.empty()) method = options.body.empty() ? "GET" : "POST";
    if (!is_token(method)) throw Failure("the method must be one word, such as GET or POST");
    if (!options.body.empty() && (method == "GET" || method == "HEAD")) {
        throw Failure("a " + method + " request cannot have a body");
    }
    for (const HttpHeader& header : options.headers) check(header);
    if (!(options.timeout.count > 0)) throw Failure("the timeout must be more than 0 seconds");
    if (!(options.stall_timeout.count > 0)) throw Failure("the stall_timeout must be more than 0 seconds");
    refuse_controls(options.ca_file, "ca_file");
    refuse_controls(options.proxy.value_or(""), "the proxy");
}

Request::Request(const std::filesystem::path& path, WWWOptions given) : Request(Url(), std::move(given)) {
    if (options.method != "GET") throw Failure("a file can only be read, with GET");
    if (path.empty()) throw Failure("the file's path is empty");
    // The system would end the path there, and open another file.
    if (path.u8string().find(u8'\0') != std::u8string::npos) throw Failure("the file's path contains a NUL");
    file = std::filesystem::absolute(path);  // The working directory may change before a thread reads it.
}

// RFC 9110, section 9.2. A method's case matters, and one that is not known may do anything.
bool Request::is_read_only() const noexcept {
    const std::string& method = options.method;
    return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "TRACE";
}

bool Request::is_idempotent() const noexcept {
    return is_read_only() || options.method == "PUT" || options.method == "DELETE";
}

bool Request::follows(long status) const noexcept {
    return options.max_redirects > 0 && ((status >= 301 && status <= 303) || status == 307 || status == 308);
}

// libcurl could follow redirects itself, but would pass a header such as X-Api-Key on to any host.
void Request::redirect(long status, std::string_view location) {
    if (redirects++ == options.max_redirects) {
        throw Failure("too many redirects: more than " + std::to_string(options.max_redirects));
    }
    Url next = url.follow(location);
    if (url.scheme == "https" && next.scheme == "http") {
        throw Failure("a redirect from https to http was refused");
    }
    const bool leaves_origin = !equal_ignoring_case(next.origin, url.origin);
    const bool becomes_get =
        status == 303 ? options.method != "HEAD" : status < 303 && options.method == "POST";
    std::erase_if(options.headers, [&](const HttpHeader& header) {
        return describes_body(header.name) ? becomes_get : leaves_origin && !qualifies_request(header.name);
    });
    if (becomes_get) {
        options.method = "GET";
        options.body.clear();
    }
    url = std::move(next);
}

bool equal_ignoring_case(std::string_view a, std::string_view b) noexcept {
    return std::ranges::equal(a, b, {}, lower, lower);
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) noexcept {
    return std::ranges::any_of(names, [&](std::string_view one) { return equal_ignoring_case(name, one); });
}

std::string_view trimmed(std::string_view text) noexcept {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

const HttpHeader* find_header(const std::vector<HttpHeader>& headers, std::string_view name) noexcept {
    for (const HttpHeader& header : headers) {
        if (equal_ignoring_case(header.name, name)) return &header;
    }
    return nullptr;
}

std::vector<std::string_view> list_items(const std::vector<HttpHeader>& headers, std::string_view name) {
    std::vector<std::string_view> items;
    for (const HttpHeader& header : headers) {
        if (!equal_ignoring_case(header.name, name)) continue;
        for (std::string_view rest = header.value; !rest.empty();) {
            const std::string_view item = rest.substr(0, rest.find(','));
            rest.remove_prefix(std::min(item.size() + 1, rest.size()));
            if (!trimmed(item).empty()) items.push_back(trimmed(item));
        }
    }
    return items;
}

}  // namespace weft::detail::http
