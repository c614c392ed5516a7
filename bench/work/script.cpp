#include "work/script.hpp"

#include <array>

namespace bench {
namespace {

/// SplitMix64: seeding costs nothing, and the numbers are the same with every standard library.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint32_t between(std::uint32_t low, std::uint32_t high) {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return low + static_cast<std::uint32_t>((bits ^ (bits >> 31)) % (high - low + 1));
    }

    Span span(std::uint32_t fewest_frames, std::uint32_t most_frames) {
        const std::uint32_t frames = between(fewest_frames, most_frames);
        const double early = between(100'000, 900'000) / 1e6;
        return {frames, static_cast<float>((frames - early) * frame_seconds)};
    }

private:
    std::uint64_t state_;
};

/// How many of first, first + period, ... are at most `frames`.
std::uint64_t occurrences(std::uint64_t first, std::uint64_t period, std::uint64_t frames) {
    return frames < first ? 0 : 1 + (frames - first) / period;
}

std::uint64_t actions_in_role(const Actor& who, std::uint64_t frames) {
    const std::uint64_t delay = who.delay.frames;
    const std::uint64_t period = who.period.frames;
    switch (who.role) {
        case Role::Bullet: return occurrences(delay + 1, 1, frames);
        case Role::Patrol:
        case Role::Sentry: return occurrences(delay, period, frames);
        case Role::Spawner: return occurrences(delay + spark_frames, period, frames);
        case Role::Gunner: break;
    }
    std::uint64_t shots = 0;
    for (int shot = 1; shot <= volley_frames; ++shot) {
        shots += occurrences(delay + shot, period + volley_frames, frames);
    }
    return shots;
}

}  // namespace

Actor actor(std::uint32_t id) {
    using enum Role;
    constexpr std::array cast{Bullet, Bullet, Bullet, Patrol, Patrol, Sentry, Gunner, Spawner};
    Random random(id);
    return {id, cast[random.between(0, cast.size() - 1)], random.span(1, longest_delay_frames),
            random.span(7, 120)};
}

Tally expected_tally(Script script, std::uint32_t count, int depth, std::uint64_t frames) {
    Tally expected;
    for (std::uint32_t id = 1; id <= count; ++id) {
        const std::uint64_t weight = id;
        switch (script) {
            case Script::Busy:
            case Script::Instant:
            case Script::Brief:
            case Script::Due:
            case Script::Woken:
            case Script::Guarded: expected.add(weight, frames); break;
            case Script::Stay:
            case Script::Afresh: expected.add(weight + depth, frames); break;
            case Script::Timer:
            case Script::Polled: {
                const Actor who = actor(id);
                expected.add(weight, occurrences(who.delay.frames, who.period.frames, frames));
                break;
            }
            case Script::Race:
                if (is_signalled(id)) {
                    expected.add(weight, frames);
                } else {
                    expected.add(2 * weight, frames / short_timeout_frames);
                }
                break;
            case Script::Mixed: expected.add(weight, actions_in_role(actor(id), frames)); break;
            case Script::Sleeper: expected.add(weight); break;
            case Script::Tween: break;
        }
    }
    return expected;
}

}  // namespace bench
