// What the coroutines of every contender are asked to do, and how they account for it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace bench {

inline constexpr double frame_seconds = 1.0 / 60;

/// Proof of work. Every unit of work adds its coroutine's id, so a lost or a repeated one shows in the sum.
struct Tally {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;

    void add(std::uint64_t id, std::uint64_t times = 1) {
        count += times;
        sum += id * times;
    }
    bool operator==(const Tally&) const = default;
};

// Globals, so that reaching them costs every contender the same and next to nothing.
inline Tally tally;
inline std::uint64_t frame_number = 0;
inline std::vector<double> tweened;  ///< What Script::Tween writes, by id.

/// luajit.lua lists its scripts in this order.
enum class Script {
    Busy,     ///< Waits one frame, for ever.
    Afresh,   ///< Each frame calls down, waits, and returns.
    Timer,    ///< Sleeps for its period, for ever.
    Polled,   ///< Waits for a condition that comes true once in each period.
    Race,     ///< Waits for a signal or a timeout, for ever.
    Level,    ///< Plays its Role.
    Instant,  ///< Finishes without waiting.
    Brief,    ///< Waits one frame and finishes.
    Guarded,  ///< Waits, holding an object whose destructor does the accounting.
    Sleeper,  ///< Sleeps for longer than any run.
    Due,      ///< Sleeps for half a frame, for ever.
    Woken,    ///< Waits for a signal of its own, for ever.
    Tween,    ///< Moves a number from 0 to its id, over `sleeper_seconds`. It tallies nothing.
};

/// The parts in the level. work/level.hpp has their scripts, and luajit.lua lists them in this order.
enum class Role { Bullet, Lamp, Door, Patrol, Sentry, Turret, Spawner, Talker, Pickup, Trap, Director, Boss };
inline constexpr std::uint32_t child_frames = 3;
inline constexpr int longest_delay_frames = 16;
inline constexpr double sleeper_seconds = 1e7;

/// A wait that ends well inside a frame, so that every contender's rounding agrees on which.
struct Span {
    std::uint32_t frames;
    float seconds;
};

constexpr double seconds_for(std::uint32_t frames) { return (frames - 0.5) * frame_seconds; }

/// A condition that comes true that many frames from now.
inline auto in_frames(std::uint32_t frames) {
    return [due = frame_number + frames] { return frame_number >= due; };
}

/// The actors whose events the host is to set, for each frame to come: an animation ends, or a path is found.
/// It is a ring, longer than any period.
inline std::array<std::vector<std::uint32_t>, 128> cues;
inline std::vector<std::uint32_t>& cues_in(std::uint32_t frames) {
    return cues[(frame_number + frames) % cues.size()];
}

/// One coroutine's random but repeatable parameters.
struct Actor {
    std::uint32_t id;
    Role role;
    Span delay;   ///< Before its first action. This shuffles the wake order against the order in memory.
    Span period;  ///< Between actions: 0.1 to 2 s.
    Span pause;   ///< A short wait in the level: longer than a child lives, and up to 0.2 s.

    void act(std::uint32_t mark) const { tally.add(id + mark); }
    void ask_for_cue(std::uint32_t frames) const { cues_in(frames).push_back(id); }
};
Actor actor(std::uint32_t id);

/// One racer in eight is never signalled and times out. The rest beat an hour-long timer every frame.
inline constexpr std::uint32_t short_timeout_frames = 3;
constexpr bool is_signalled(std::uint32_t id) { return id % 8 != 0; }
constexpr double timeout_seconds(std::uint32_t id) {
    return is_signalled(id) ? 3600 : seconds_for(short_timeout_frames);
}

/// What coroutines 1 to `count` must have tallied after `frames` frames, worked out with no coroutines.
Tally expected_tally(Script script, std::uint32_t count, int depth, std::uint64_t frames);

/// Tallies when it is destroyed.
class Guard {
public:
    explicit Guard(std::uint32_t id) : id_(id) {}
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() { tally.add(id_); }

private:
    std::uint32_t id_;
};

}  // namespace bench
