#pragma once

// Undoes a body's Content-Encoding. libcurl could, but takes a compressed stream that breaks off for a whole
// one.

#include "http/request.hpp"

namespace weft::detail::http {

// The value for Accept-Encoding.
const char* decodable_encodings() noexcept;

class Decoder : Pinned {
public:
    using Sink = std::function<void(std::string_view)>;

    virtual ~Decoder() = default;

    // Throws Failure if the data is not what it claims to be.
    virtual void decode(std::string_view piece, const Sink& sink) = 0;
    // Whether a stream ends where the data so far does.
    [[nodiscard]] virtual bool is_whole() const noexcept = 0;
};

// The decoders for one response. A name that is not a compression, such as UTF-8, needs none.
class Decoding {
public:
    // Throws Failure for a compression that this build cannot undo.
    explicit Decoding(const std::vector<HttpHeader>& headers);

    [[nodiscard]] bool is_needed() const noexcept { return !decoders_.empty(); }
    void decode(std::string_view piece, const Decoder::Sink& sink) { pass_on(decoders_.size(), piece, sink); }
    [[nodiscard]] bool is_whole() const noexcept;

private:
    void pass_on(std::size_t left, std::string_view piece, const Decoder::Sink& sink);

    std::vector<std::unique_ptr<Decoder>> decoders_;  // in the order in which the server encoded
};

}  // namespace weft::detail::http
