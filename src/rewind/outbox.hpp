#pragma once

#include <weft/rewind.hpp>

namespace weft::detail::rewind {

using Span = std::span<const std::byte>;

inline Span bytes_at(const void* start, std::size_t size) noexcept {
    return {static_cast<const std::byte*>(start), size};
}

// What a frame has put out. Each is followed by `size` bytes.
struct Record {
    enum class Kind : std::uint32_t {
        Effect,
        Error,      // a line, and then four texts that end in zeros
        End,        // the last of its frame: the history up to there
        Cancelled,  // an effect that was predicted, and not repeated
        Repeat,     // an effect that was predicted, and repeated
    };

    // Takes the first record off `records`, and gives its bytes.
    static std::pair<Record, Span> take(Span& records) noexcept;
    static void add(Bytes& records, std::uint64_t frame, Kind kind, std::initializer_list<Span> parts);

    std::uint64_t frame;
    Kind kind;
    std::uint32_t size;
};

// Hands a simulation's effects and errors to its host, each once, however often their frames are played. The
// unconfirmed ones are kept in a Position, which rewinds.
class Outbox {
public:
    Outbox(Same same_effect, std::function<void(const ErrorReport&)> on_error);

    [[nodiscard]] const Settled& settled() const noexcept { return settled_; }
    // What is still unconfirmed of a position that was saved `then`. If that contradicts what has been
    // confirmed since, it sets `objection`.
    [[nodiscard]] Span unconfirmed_in(const Position& saved, const Settled& then,
                                      std::string& objection) const;

    void confirm(Position& now, std::uint64_t frame, OnEffect on_effect);
    void predict(const Position& now, OnEffect on_effect, OnEffect on_cancelled);
    void begin_history(Position& now, bool follows_from_the_last);
    void print_errors_left(const Position& now) const;

private:
    // Records that are given out one by one, to a callback that may throw or call the simulation.
    struct Queue {
        [[nodiscard]] Span left() const noexcept { return Span(records).subspan(given); }
        void give_out(FunctionRef<void(const Record&, const std::byte*)> give);

        Bytes records;
        std::size_t given = 0;
    };

    void settle(Position& now, std::uint64_t frame);
    void compare_with_predicted(const Position& now, std::uint64_t last_frame);
    bool mark_repeat(Span& unmatched, std::uint64_t frame, Span effect);
    void make_room_for_news(std::size_t size);

    Same same_effect_;
    std::function<void(const ErrorReport&)> on_error_;
    Settled settled_;
    std::uint64_t confirmed_history_ = 0;
    Queue confirmed_;
    Queue news_;       // for predict()
    Bytes predicted_;  // the effects of unconfirmed frames that are, or have been, in `news_`
    Bytes spare_;
    bool has_predicted_ = false;
};

}  // namespace weft::detail::rewind
