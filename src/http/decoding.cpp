#include "http/decoding.hpp"

#define ZLIB_CONST
#include <zlib.h>
#ifdef WEFT_BROTLI
#include <brotli/decode.h>
#endif
#ifdef WEFT_ZSTD
#include <zstd.h>
#endif

#include <algorithm>
#include <array>

namespace weft::detail::http {
namespace {

constexpr std::size_t most_encodings = 5;

using Buffer = std::array<char, std::size_t{16} * 1024>;

[[noreturn]] void refuse_data(const char* encoding) {
    throw Failure(std::string("bad Content or Transfer-Encoding: the body is not valid ") + encoding);
}

// For gzip, which may be several streams in a row, and for deflate, which servers send with or without a
// header.
class Inflater final : public Decoder {
public:
    explicit Inflater(bool is_gzip) : is_gzip_(is_gzip) {
        if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
    }
    ~Inflater() override { inflateEnd(&stream_); }

    void decode(std::string_view piece, const Sink& sink) override {
        while (!piece.empty() && !ignores_rest_) {
            if (in_stream_) {
                piece = inflate_some(piece, sink);
                continue;
            }
            start_ += piece.front();
            piece.remove_prefix(1);
            if (start_.size() == 2 && begin_stream()) inflate_some(std::exchange(start_, {}), sink);
        }
    }

    [[nodiscard]] bool is_whole() const noexcept override {
        return has_ended_ && !in_stream_ && (ignores_rest_ || start_ != "\x1f");
    }

private:
    // Some servers pad the end.
    bool begin_stream() {
        ignores_rest_ = has_ended_ && (!is_gzip_ || start_ != "\x1f\x8b");
        if (ignores_rest_) return false;
        const auto first = static_cast<unsigned char>(start_[0]);
        const auto second = static_cast<unsigned char>(start_[1]);
        const bool has_header = first % 16 == Z_DEFLATED && (first * 256 + second) % 31 == 0;
        constexpr int either_header = 32;
        inflateReset2(&stream_, is_gzip_ || has_header ? MAX_WBITS + either_header : -MAX_WBITS);
        return in_stream_ = true;
    }

    // Gives what follows the end of the stream.
    std::string_view inflate_some(std::string_view piece, const Sink& sink) {
        stream_.next_in = reinterpret_cast<const Bytef*>(piece.data());
        stream_.avail_in = static_cast<uInt>(piece.size());
        do {
            stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
            stream_.avail_out = static_cast<uInt>(buffer_.size());
            const int result = inflate(&stream_, Z_NO_FLUSH);
            if (result == Z_MEM_ERROR) throw std::bad_alloc();
            if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
                refuse_data(is_gzip_ ? "gzip" : "deflate");
            sink({buffer_.data(), buffer_.size() - stream_.avail_out});
            in_stream_ = result != Z_STREAM_END;
        } while (in_stream_ && (stream_.avail_in != 0 || stream_.avail_out == 0));
        has_ended_ = has_ended_ || !in_stream_;
        return piece.substr(piece.size() - stream_.avail_in);
    }

    z_stream stream_{};
    Buffer buffer_;
    std::string start_;  // of a stream, until there are two bytes to tell its kind by
    bool is_gzip_;
    bool in_stream_ = false;
    bool has_ended_ = false;
    bool ignores_rest_ = false;
};

#ifdef WEFT_BROTLI
class BrotliDecoder final : public Decoder {
public:
    BrotliDecoder() {
        if (state_ == nullptr) throw std::bad_alloc();
    }
    ~BrotliDecoder() override { BrotliDecoderDestroyInstance(state_); }

    void decode(std::string_view piece, const Sink& sink) override {
        const auto* in = reinterpret_cast<const std::uint8_t*>(piece.data());
        std::size_t in_left = piece.size();
        for (auto result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
             result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;) {
            auto* out = reinterpret_cast<std::uint8_t*>(buffer_.data());
            std::size_t out_left = buffer_.size();
            result = BrotliDecoderDecompressStream(state_, &in_left, &in, &out_left, &out, nullptr);
            if (result == BROTLI_DECODER_RESULT_ERROR) refuse_data("br");
            sink({buffer_.data(), buffer_.size() - out_left});
        }
    }
    [[nodiscard]] bool is_whole() const noexcept override { return BrotliDecoderIsFinished(state_) != 0; }

private:
    BrotliDecoderState* state_ = BrotliDecoderCreateInstance(nullptr, nullptr, nullptr);
    Buffer buffer_;
};
#endif

#ifdef WEFT_ZSTD
class ZstdDecoder final : public Decoder {
public:
    ZstdDecoder() {
        if (stream_ == nullptr) throw std::bad_alloc();
    }
    ~ZstdDecoder() override { ZSTD_freeDStream(stream_); }

    void decode(std::string_view piece, const Sink& sink) override {
        ZSTD_inBuffer in{piece.data(), piece.size(), 0};
        for (bool has_more = !piece.empty(); has_more;) {
            ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
            const std::size_t wanted = ZSTD_decompressStream(stream_, &out, &in);
            if (ZSTD_isError(wanted) != 0) refuse_data("zstd");
            sink({buffer_.data(), out.pos});
            is_whole_ = wanted == 0;
            has_more = in.pos != in.size || (out.pos == out.size && !is_whole_);
        }
    }
    [[nodiscard]] bool is_whole() const noexcept override { return is_whole_; }

private:
    ZSTD_DStream* stream_ = ZSTD_createDStream();
    Buffer buffer_;
    bool is_whole_ = false;
};
#endif

// Null if the name is not that of a compression.
std::unique_ptr<Decoder> decoder_for(std::string_view name) {
    if (is_one_of(name, {"gzip", "x-gzip", "deflate"}))
        return std::make_unique<Inflater>(!is_one_of(name, {"deflate"}));
#ifdef WEFT_BROTLI
    if (is_one_of(name, {"br"})) return std::make_unique<BrotliDecoder>();
#endif
#ifdef WEFT_ZSTD
    if (is_one_of(name, {"zstd"})) return std::make_unique<ZstdDecoder>();
#endif
    if (!is_one_of(name, {"br", "zstd", "compress", "x-compress"})) return nullptr;
    throw Failure("the body's Content-Encoding is " + std::string(name) + ", which this build cannot decode");
}

}  // namespace

const char* decodable_encodings() noexcept {
    return "deflate, gzip"
#ifdef WEFT_BROTLI
           ", br"
#endif
#ifdef WEFT_ZSTD
           ", zstd"
#endif
        ;
}

Decoding::Decoding(const std::vector<HttpHeader>& headers) {
    for (const std::string_view name : list_items(headers, "Content-Encoding")) {
        if (auto decoder = decoder_for(name)) decoders_.push_back(std::move(decoder));
        if (decoders_.size() > most_encodings) throw Failure("the body is compressed more than 5 times over");
    }
}

bool Decoding::is_whole() const noexcept { return std::ranges::all_of(decoders_, &Decoder::is_whole); }

void Decoding::pass_on(std::size_t left, std::string_view piece, const Decoder::Sink& sink) {
    if (left == 0) return sink(piece);
    decoders_[left - 1]->decode(piece, [&](std::string_view decoded) {
        sink({});  // So that the transfer can end, even while an inner layer gives nothing.
        pass_on(left - 1, decoded, sink);
    });
}

}  // namespace weft::detail::http
