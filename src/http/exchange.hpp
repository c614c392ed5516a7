#pragma once

#include "http/decoding.hpp"
#include "http/transfer.hpp"

#include <curl/curl.h>

namespace weft::detail::http {

// One HTTP request and its response: an easy handle, on a multi handle for as long as this lives.
class Exchange : Pinned {
public:
    // Throws Failure.
    Exchange(Transfer& transfer, CURLM* multi);
    ~Exchange();

    // Tells each exchange on `multi` that has ended how it did.
    static void collect_results(CURLM* multi) noexcept;
    [[nodiscard]] bool has_ended() const noexcept { return result_.has_value(); }
    // After it has ended: finishes the transfer, or else redirects its request. Throws Failure.
    void conclude();
    Response take_response() noexcept { return std::move(response_); }

private:
    template <class Value>
    void set(CURLoption option, Value value);
    void set_policy();
    void set_method();
    void set_headers();
    void set_callbacks();

    static int on_sending(void* self, char*, char*, int, int) noexcept;
    template <void (Exchange::*Receive)(std::string_view)>
    static std::size_t on_data(char* data, std::size_t, std::size_t size, void* self) noexcept;
    static int on_progress(void* self, curl_off_t expected, curl_off_t received, curl_off_t,
                           curl_off_t) noexcept;
    void receive_header(std::string_view line);
    void end_headers();
    void receive_body(std::string_view piece);
    void add_header(const std::string& line);
    [[noreturn]] void throw_libcurls_error() const;
    [[nodiscard]] bool has_body() const noexcept;
    [[nodiscard]] bool may_have_lost_body() const noexcept;

    Transfer& transfer_;
    CURLM* multi_;
    bool must_not_resend_ = false;
    Response response_;
    std::string reason_;  // such as "Not Found"
    std::size_t header_bytes_ = 0;
    std::size_t header_lines_ = 0;
    bool headers_have_ended_ = false;
    std::optional<std::string> location_;  // of a redirect that is to be followed
    std::optional<Decoding> decoding_;     // from the body's first byte
    std::size_t encoded_bytes_ = 0;
    curl_off_t moved_ = 0;  // bytes of either body
    std::optional<CURLcode> result_;
    std::exception_ptr callback_error_;
    char error_text_[CURL_ERROR_SIZE] = {};
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_;  // Last, since it points at the others.
};

}  // namespace weft::detail::http
