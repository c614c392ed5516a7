#pragma once

// Loops that keep time.

#include <weft/detail/lazy_iterator.hpp>
#include <weft/lowlevel.hpp>

namespace weft {

namespace detail {

// An input range over a Pacer, which has begin(), advance(), done() and value().
template <class Pacer>
class Loop {
public:
    struct Cursor {
        WEFT_ALWAYS_INLINE void advance() const { pacer->advance(); }
        [[nodiscard]] bool done() const { return pacer->done(); }
        [[nodiscard]] auto value() const { return pacer->value(); }

        Pacer* pacer;
    };

    explicit Loop(Pacer pacer) : pacer_(std::move(pacer)) {}

    LazyIterator<Cursor> begin() {
        pacer_.begin();
        return LazyIterator<Cursor>({&pacer_}, false);
    }
    [[nodiscard]] EndOfRange end() const noexcept { return {}; }

private:
    Pacer pacer_;
};

// Measures time on the calling coroutine's own clock. Each step of a generator may come from another
// coroutine, whose clock reads differently, and this then runs on without a jump.
class Stopwatch {
public:
    explicit Stopwatch(ClockId clock) noexcept : clock_(clock) {}

    // Throws UsageError outside a coroutine.
    void start(double elapsed = 0);
    [[nodiscard]] double elapsed();
    // The same without a call, for the core, which has the calling coroutine at hand.
    inline double elapsed_for(const Task& reader) noexcept;
    // What own_time() gives when `elapsed` has passed, for the coroutine that last read this.
    [[nodiscard]] double own_time_at(double elapsed) const noexcept { return start_ + elapsed; }
    [[nodiscard]] ClockId clock() const noexcept { return clock_; }
    [[nodiscard]] bool is_in_generator() const noexcept { return is_in_generator_; }

private:
    // Kept only in a generator's body.
    struct Reading {
        std::uint64_t coroutine = 0;
        std::uint32_t scheduler = 0;
        const void* timeline = nullptr;
        double own_time = 0;
        double timeline_time = 0;
        double rate = 0;
    };

    void follow(const Task& reader) noexcept;

    ClockId clock_;
    bool is_in_generator_ = false;
    double start_ = 0;
    Reading last_;
};

class Metronome {
public:
    Metronome(ClockId clock, double period, SourceLocation where);

    void begin();
    WEFT_ALWAYS_INLINE void advance() {
        depart(begin_turn());
        finish_turn(finish_wait());
    }
    [[nodiscard]] bool done() const noexcept { return done_; }
    [[nodiscard]] std::uint64_t value() const noexcept { return count_; }

private:
    Departure begin_turn();
    void finish_turn(WaitEnd end);
    [[nodiscard]] double due() const noexcept {
        return static_cast<double>(static_cast<std::int64_t>(count_)) * period_;
    }

    Stopwatch watch_;
    bool done_ = false;
    bool has_waited_ = false;
    double period_;
    double elapsed_ = 0;
    std::uint64_t read_in_frame_ = 0;
    std::uint64_t count_ = 0;
    SourceLocation where_;
};

}  // namespace detail

/// An endless loop over n = 1, 2, ..., whose nth turn falls due n periods from now: it does not drift, and
/// after a long frame the missed turns come at once. Time spent paused does not count. Throws
/// `std::invalid_argument` for a period under 10 microseconds.
template <ClockType Clock = GameTime>
[[nodiscard]] auto every(Seconds period, SourceLocation where = SourceLocation::current()) {
    return detail::Loop(detail::Metronome(detail::use_clock<Clock>(), period.count, where));
}

/// Spreads a long computation over frames, by giving it a budget of real time in each.
class TimeSlice {
public:
    /// This frame's budget starts now. Throws `std::invalid_argument` if it is negative or NaN.
    explicit TimeSlice(Seconds budget);

    /// Waits a frame if this frame's budget is spent. Like any wait, it throws if the coroutine is stopped.
    void check(SourceLocation where = SourceLocation::current());

private:
    void enter_frame();

    double budget_;
    std::uint64_t frame_ = ~std::uint64_t{0};
    std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

}  // namespace weft
