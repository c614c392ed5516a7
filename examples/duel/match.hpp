#pragma once

#include "fight.hpp"

#include <weft/rewind.hpp>

#include <cstdio>

namespace duel {

// A hit is shown at once, though it may rest on a wrong guess.
struct Spark {
    Effect effect;
    std::uint64_t until;
};

// The fight, with a checkpoint for each of its last frames, and a checksum for each that has become final.
class Match {
public:
    Match(std::span<const std::byte> moves, std::size_t most_frames_back)
        : simulation_(std::filesystem::read_symlink("/proc/self/exe").replace_filename("libfight.so"),
                      {.data = moves}),
          moments_(most_frames_back + 1) {
        remember();
    }

    [[nodiscard]] std::uint64_t frame() const { return simulation_.frame(); }
    [[nodiscard]] std::uint64_t confirmed() const { return checksums_.size() - 1; }
    [[nodiscard]] View view() const { return simulation_.view(); }
    // Of that confirmed frame and all before it.
    [[nodiscard]] std::uint64_t checksum(std::uint64_t number) const { return checksums_.at(number); }

    void step(const Input& input) {
        simulation_.step(input, frame_seconds);
        remember();
    }
    void go_back_to(std::uint64_t earlier) { simulation_.restore(moment(earlier).checkpoint); }

    // Call it once for each picture.
    std::span<const Spark> sparks() {
        constexpr std::uint64_t pictures_each = 12;
        std::erase_if(sparks_, [now = ++pictures_](const Spark& spark) { return spark.until <= now; });
        simulation_.predict(
            [this](const Effect& effect) {
                if (effect.kind <= Effect::Blocked)
                    sparks_.push_back({effect, pictures_ + pictures_each}), ++shown;
            },
            [this](const Effect& effect) {
                std::erase_if(sparks_, [&](const Spark& spark) { return spark.effect == effect; });
                if (effect.kind <= Effect::Blocked) ++taken_back;
            });
        return sparks_;
    }

    void confirm(std::uint64_t last) {
        while (confirmed() < last)
            checksums_.push_back(checksums_.back() * 31 + moment(confirmed() + 1).checksum);
        simulation_.confirm(last, [](const Effect& effect) {
            constexpr std::array news{"player %d is hit\n", "player %d blocks\n",
                                      "player %d wins the round\n", "a draw\n", "player %d wins the match\n"};
            std::printf(news[effect.kind], effect.player + 1);
            std::fflush(stdout);
        });
    }

    unsigned shown = 0;
    unsigned taken_back = 0;

private:
    struct Moment {
        weft::Checkpoint checkpoint;
        std::uint64_t checksum = 0;
    };

    Moment& moment(std::uint64_t number) { return moments_[number % moments_.size()]; }
    void remember() {
        simulation_.save(moment(frame()).checkpoint);
        moment(frame()).checksum = simulation_.checksum();
    }

    weft::Simulation<Input, Effect, View> simulation_;
    std::vector<Moment> moments_;
    std::vector<std::uint64_t> checksums_{0};
    std::vector<Spark> sparks_;
    std::uint64_t pictures_ = 0;
};

}  // namespace duel
