#include "http/exchange.hpp"

#include "http/file.hpp"

namespace weft::detail::http {
namespace {

// Before 8.3, libcurl limits only the length of each header.
constexpr std::size_t most_header_bytes = std::size_t{256} * 1024;
// curl_easy_nextheader() looks at every header for each one that it gives, on the thread of all transfers.
constexpr std::size_t most_header_lines = 5000;

// The request offers none but chunked. libcurl 7.88 hands others on undecoded, where later versions refuse.
void refuse_transfer_codings(const std::vector<HttpHeader>& headers) {
    for (const std::string_view name : list_items(headers, "Transfer-Encoding")) {
        if (is_one_of(name, {"chunked", "identity"})) continue;
        throw Failure("the body's Transfer-Encoding is " + std::string(name) + ", which was not asked for");
    }
}

}  // namespace

Exchange::Exchange(Transfer& transfer, CURLM* multi)
    : transfer_(transfer), multi_(multi), easy_(curl_easy_init(), curl_easy_cleanup) {
    if (easy_ == nullptr) throw Failure("libcurl could not make a handle");
    set(CURLOPT_URL, transfer.request.url.text.c_str());
    set_policy();
    set_method();
    set_headers();
    set_callbacks();
    const CURLMcode code = curl_multi_add_handle(multi, easy_.get());
    if (code != CURLM_OK) throw Failure(curl_multi_strerror(code));
}

Exchange::~Exchange() { curl_multi_remove_handle(multi_, easy_.get()); }

template <class Value>
void Exchange::set(CURLoption option, Value value) {
    const CURLcode code = curl_easy_setopt(easy_.get(), option, value);
    if (code != CURLE_OK)
        throw Failure(std::string("libcurl refused an option: ") + curl_easy_strerror(code));
}

void Exchange::set_policy() {
    const WWWOptions& options = transfer_.request.options;
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    // The transfer has a time limit of its own, and libcurl's default for connecting is 300 s.
    set(CURLOPT_CONNECTTIMEOUT_MS, long{std::numeric_limits<int>::max()});
    set(CURLOPT_USERAGENT, "weft/" WEFT_VERSION_STRING);
    set(CURLOPT_NOSIGNAL, 1L);
    // Otherwise removing the handle waits for its name lookup, and every other transfer with it. The lookup's
    // thread cleans up after itself.
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_SSL_VERIFYPEER, 1L);
    set(CURLOPT_SSL_VERIFYHOST, 2L);
    if (!options.ca_file.empty()) {
        size_of_regular_file(std::u8string(options.ca_file.begin(), options.ca_file.end()));
        set(CURLOPT_CAINFO, options.ca_file.c_str());
        // It fails only with a TLS library that has no such folder.
        curl_easy_setopt(easy_.get(), CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    if (options.proxy) {
        set(CURLOPT_PROXY, options.proxy->c_str());
        set(CURLOPT_NOPROXY, "");  // Whatever the environment says.
    }
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
}

void Exchange::set_method() {
    const WWWOptions& options = transfer_.request.options;
    const std::string& method = options.method;
    // What cannot be sent twice must not be lost to an idle connection that has died. libcurl cannot always
    // tell that it has, and relies on resending.
    if (!transfer_.request.is_idempotent()) set(CURLOPT_FRESH_CONNECT, 1L);
    if (method == "GET") return;
    if (method == "HEAD") return set(CURLOPT_NOBODY, 1L);
    if (method != "POST") set(CURLOPT_CUSTOMREQUEST, method.c_str());
    if (!options.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
        set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(options.body.size()));
        set(CURLOPT_POSTFIELDS, options.body.data());
    }
}

void Exchange::add_header(const std::string& line) {
    curl_slist* list = curl_slist_append(headers_.get(), line.c_str());
    if (list == nullptr) throw std::bad_alloc();
    if (headers_ == nullptr) headers_.reset(list);
}

// To libcurl, "Name:" removes a header, and "Name;" sends it empty.
void Exchange::set_headers() {
    const std::vector<HttpHeader>& given = transfer_.request.options.headers;
    for (const HttpHeader& header : given) {
        const std::string value(trimmed(header.value));
        add_header(header.name + (value.empty() ? ";" : ": ") + value);
    }
    if (find_header(given, "Accept-Encoding") == nullptr) {
        // A range would be one of the compressed bytes.
        const bool has_range = find_header(given, "Range") != nullptr;
        add_header(std::string("Accept-Encoding: ") + (has_range ? "identity" : decodable_encodings()));
    }
    // Or libcurl asks leave to send a large body, and waits a second for a server that does not answer.
    if (find_header(given, "Expect") == nullptr) add_header("Expect:");
    set(CURLOPT_HTTPHEADER, headers_.get());
}

void Exchange::set_callbacks() {
    void* self = this;
    set(CURLOPT_PRIVATE, self);
    set(CURLOPT_ERRORBUFFER, error_text_);
    set(CURLOPT_PREREQFUNCTION, curl_prereq_callback{on_sending});
    set(CURLOPT_PREREQDATA, self);
    set(CURLOPT_HEADERFUNCTION, curl_write_callback{on_data<&Exchange::receive_header>});
    set(CURLOPT_HEADERDATA, self);
    set(CURLOPT_WRITEFUNCTION, curl_write_callback{on_data<&Exchange::receive_body>});
    set(CURLOPT_WRITEDATA, self);
    set(CURLOPT_XFERINFOFUNCTION, curl_xferinfo_callback{on_progress});
    set(CURLOPT_XFERINFODATA, self);
    set(CURLOPT_NOPROGRESS, 0L);
}

// libcurl resends a request of any method if a connection that served another dies unanswered, and over
// HTTP/2 even a fresh one may be shared. It has no option against that, but it asks here before each sending.
int Exchange::on_sending(void* self, char*, char*, int, int) noexcept {
    Exchange& exchange = *static_cast<Exchange*>(self);
    if (exchange.must_not_resend_) return CURL_PREREQFUNC_ABORT;
    exchange.must_not_resend_ = !exchange.transfer_.request.is_idempotent();
    return CURL_PREREQFUNC_OK;
}

template <void (Exchange::*Receive)(std::string_view)>
std::size_t Exchange::on_data(char* data, std::size_t, std::size_t size, void* self) noexcept {
    Exchange& exchange = *static_cast<Exchange*>(self);
    if (exchange.transfer_.is_over()) return CURL_WRITEFUNC_ERROR;
    try {
        (exchange.*Receive)({data, size});
        return size;
    } catch (...) {
        exchange.callback_error_ = std::current_exception();
        return CURL_WRITEFUNC_ERROR;
    }
}

int Exchange::on_progress(void* self, curl_off_t expected, curl_off_t received, curl_off_t,
                          curl_off_t sent) noexcept {
    Exchange& exchange = *static_cast<Exchange*>(self);
    if (std::exchange(exchange.moved_, received + sent) != received + sent) exchange.transfer_.note_moved();
    if (!exchange.transfer_.request.follows(exchange.response_.status)) {
        exchange.transfer_.set_progress(static_cast<double>(received), static_cast<double>(expected));
    }
    return 0;
}

void Exchange::receive_header(std::string_view line) {
    transfer_.note_moved();
    header_bytes_ += line.size();
    if (header_bytes_ > most_header_bytes) throw Failure("the response's headers are larger than 256 KiB");
    if (++header_lines_ > most_header_lines) throw Failure("the response has more than 5,000 headers");
    if (headers_have_ended_) return;  // It is a trailer, which must not pass for a header.

    const std::string_view text = trimmed(line);
    if (line.starts_with("HTTP/")) {  // Interim responses come first, each with its own status line.
        curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
        response_.url = transfer_.request.url.text;
        const std::size_t gap = text.find(' ', text.find(' ') + 1);
        reason_ = gap != text.npos ? text.substr(gap) : "";
    } else if ((line.starts_with('\r') || line.starts_with('\n')) && response_.status >= 200) {
        end_headers();
    }
}

void Exchange::end_headers() {
    headers_have_ended_ = true;
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, header)) != nullptr;) {
        // Before 8.6, libcurl leaves the line's end in an empty value.
        response_.headers.push_back({header->name, std::string(trimmed(header->value))});
    }
    const HttpHeader* location = find_header(response_.headers, "Location");
    if (location == nullptr || !transfer_.request.follows(response_.status)) {
        if (has_body()) refuse_transfer_codings(response_.headers);
        return;
    }
    location_ = location->value;
    // The body of a redirect is of no use, and may never end, so the exchange is broken off before it.
    const HttpHeader* length = find_header(response_.headers, "Content-Length");
    if (length == nullptr || length->value != "0") throw Failure("it is redirected");
}

void Exchange::receive_body(std::string_view piece) {
    transfer_.note_moved();
    if (piece.empty()) return;
    if (!decoding_ && !decoding_.emplace(response_.headers).is_needed()) {
        curl_off_t length = -1;
        curl_easy_getinfo(easy_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
        if (length > 0) transfer_.expect(response_.body, static_cast<std::uintmax_t>(length));
    }
    // Compression may add a little, but data that decodes to nothing must not go on for ever.
    encoded_bytes_ += piece.size();
    if (encoded_bytes_ > most_header_bytes) transfer_.check_size((encoded_bytes_ - most_header_bytes) / 2);
    decoding_->decode(piece, [this](std::string_view decoded) {
        if (decoding_->is_needed() && Clock::now() >= transfer_.deadline()) transfer_.time_out({});
        if (transfer_.is_over()) throw Failure("it is over");
        transfer_.append(response_.body, decoded);
    });
}

void Exchange::collect_results(CURLM* multi) noexcept {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi, &left)) {
        if (message->msg != CURLMSG_DONE) continue;
        void* self = nullptr;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &self);
        static_cast<Exchange*>(self)->result_ = message->data.result;
    }
}

void Exchange::throw_libcurls_error() const {
    constexpr int too_large = 100;  // CURLE_TOO_LARGE, from 8.6. Before that, it says that it has no memory.
    const bool is_a_size = *result_ == CURLE_OUT_OF_MEMORY || static_cast<int>(*result_) == too_large;
    if (is_a_size && response_.status != 0 && !headers_have_ended_) {
        throw Failure("one of the response's headers is larger than 100 KiB, which is libcurl's limit");
    }
    const std::string kind = curl_easy_strerror(*result_);
    const std::string detail(trimmed(error_text_));
    std::string why = detail.empty() || detail == kind ? kind : kind + ": " + detail;
    if (*result_ == CURLE_ABORTED_BY_CALLBACK) why = "no usable response came";
    // Even a failure to connect may come after the request has gone out, from libcurl's second try.
    if (must_not_resend_ && response_.status < 200) {
        why += " (the server may have acted on the " + transfer_.request.options.method +
               ", so it was not sent again)";
    }
    throw Failure(why);
}

bool Exchange::has_body() const noexcept {
    return transfer_.request.options.method != "HEAD" && response_.status != 204 && response_.status != 304;
}

// An empty body that claims to be compressed is whole only if something but the connection's end says so.
bool Exchange::may_have_lost_body() const noexcept {
    const std::vector<HttpHeader>& headers = response_.headers;
    long version = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_HTTP_VERSION, &version);
    return has_body() && version < CURL_HTTP_VERSION_2_0 &&
           find_header(headers, "Content-Length") == nullptr &&
           find_header(headers, "Transfer-Encoding") == nullptr;
}

void Exchange::conclude() {
    if (location_) return transfer_.request.redirect(response_.status, *location_);
    if (callback_error_ != nullptr) std::rethrow_exception(callback_error_);
    if (*result_ != CURLE_OK) throw_libcurls_error();
    if (response_.status < 200) throw Failure("the connection closed before the response came");
    if (!headers_have_ended_) throw Failure("the connection closed in the middle of the response's headers");
    if (!decoding_ && may_have_lost_body()) decoding_.emplace(response_.headers);
    if (decoding_ && !decoding_->is_whole()) throw Failure("the compressed body breaks off before its end");
    if (response_.status >= 400) response_.error = "HTTP " + std::to_string(response_.status) + reason_;
    transfer_.finish(take_response());
}

}  // namespace weft::detail::http
