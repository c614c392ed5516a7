// What a library must offer to take part. Calls are per batch, so that dispatch stays out of the figures.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "work/script.hpp"

namespace bench {

/// Thrown when a contender cannot hold this many coroutines here. The case is skipped, not failed.
struct OutOfReach : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A frame loop and its coroutines.
class Game {
public:
    virtual ~Game() = default;

    /// Starts coroutines 1 to `count`, and runs each up to its first wait.
    virtual void start(Script script, std::uint32_t count, int depth) = 0;
    virtual void run_frames(int frames) = 0;
    /// Signals each Script::Woken coroutine, and each Script::Race one for which is_signalled() holds.
    virtual void signal() = 0;
    /// Sets the events that Script::Level has asked for in the coming frame.
    virtual void give_cues() = 0;
    /// The sum of the numbers that Script::Tween moves.
    virtual double sum_tweened() = 0;
    /// Stops the Script::Guarded coroutines with these ids, one by one.
    virtual void stop(std::span<const std::uint32_t> ids) = 0;
};

/// One endless coroutine that counts from 1, and needs no scheduler.
class Sequence {
public:
    virtual ~Sequence() = default;

    /// Tallies each of the next `count` numbers.
    virtual void consume(std::uint32_t count) = 0;
};

/// A Sequence from a type with `advance()` and `value()`.
template <class Counter>
class SequenceOf final : public Sequence {
public:
    void consume(std::uint32_t count) override {
        for (; count > 0; --count) {
            counter_.advance();
            tally.add(counter_.value());
        }
    }

private:
    Counter counter_;
};

template <class Base, class Derived>
std::unique_ptr<Base> make() {
    return std::make_unique<Derived>();
}

struct Contender {
    std::string name;
    std::unique_ptr<Game> (*game)();
    std::unique_ptr<Sequence> (*generator)();
};

template <class GameType, class Counter>
Contender make_contender(std::string name) {
    return {std::move(name), make<Game, GameType>, make<Sequence, SequenceOf<Counter>>};
}

Contender weft_contender();
Contender context_contender();
Contender coroutine2_contender();
Contender fiber_contender();
Contender ucontext_contender();
Contender stackless_contender();
Contender luajit_contender();

}  // namespace bench
