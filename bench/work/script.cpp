#include "work/script.hpp"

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

/// One round of a role, as the frames in which it acts.
class Round {
public:
    explicit Round(const Actor& who) : who_(who), pause_(who.pause.frames), period_(who.period.frames) {
        switch (who.role) {
            case Role::Bullet: then(1, 12, 2 * pause_).then(pause_, 13); break;
            case Role::Lamp: then(pause_, 14).then(1, 15).then(2, 16); break;
            case Role::Door: then(period_, 17).then(1, 18, 6).then(pause_, 19).then(1, 20, 6); break;
            case Role::Patrol: travel(pause_).then(period_, 21); break;
            case Role::Sentry: then(period_, 22).turn().then(pause_, 23); break;
            case Role::Turret: then(pause_, 24).burst().then(period_, 25); break;
            case Role::Spawner: then(child_frames, 26).then(pause_ - child_frames, 27); break;
            case Role::Talker: then(2, 28, 5).then(pause_, 29).animate(3); break;
            case Role::Pickup: then(pause_, 30).then(1, 31, 4).then(period_, 32); break;
            case Role::Trap: then(pause_, 33).then(1, 34).animate(2).then(pause_, 35); break;
            case Role::Director: then(1, 37).then(child_frames - 1, 36).then(pause_, 38); break;
            case Role::Boss: travel(4).attack().then(3, 11).then(pause_, 39); break;
        }
    }

    void add_to(Tally& expected, std::uint64_t frames) const {
        for (const Action& each : actions_) {
            expected.add(who_.id + each.mark, occurrences(who_.delay.frames + each.frame, length_, frames));
        }
    }

private:
    struct Action {
        std::uint32_t frame;
        std::uint32_t mark;
    };

    Round& then(std::uint32_t frames, std::uint32_t mark, std::uint32_t times = 1) {
        for (; times > 0; --times) actions_.push_back({length_ += frames, mark});
        return *this;
    }
    Round& turn() { return then(1, 2).then(1, 3); }
    Round& animate(std::uint32_t frames) { return then(frames, 4); }
    Round& travel(std::uint32_t steps) { return then(2, 5).turn().then(1, 1, steps).then(pause_, 6); }
    Round& shoot() { return then(1, 7).then(3, 8); }
    Round& burst() { return shoot().shoot().shoot().then(2, 9); }
    Round& attack() { return turn().burst().animate(4).then(1, 10); }

    Actor who_;
    std::uint32_t pause_;
    std::uint32_t period_;
    std::uint32_t length_ = 0;
    std::vector<Action> actions_;
};

}  // namespace

Actor actor(std::uint32_t id) {
    Random random(id);
    return {id, static_cast<Role>(random.between(0, static_cast<std::uint32_t>(Role::Boss))),
            random.span(1, longest_delay_frames), random.span(7, 120), random.span(child_frames + 1, 12)};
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
            case Script::Level: Round(actor(id)).add_to(expected, frames); break;
            case Script::Sleeper: expected.add(weight); break;
            case Script::Tween: break;
        }
    }
    return expected;
}

}  // namespace bench
