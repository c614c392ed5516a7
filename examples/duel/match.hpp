#pragma once

#include "fight.hpp"

#include <weft/rewind.hpp>

#include <cstdio>
#include <string_view>

namespace duel {

// The fight, with a checkpoint for each of its last frames, and a checksum of all that has become final.
class Match {
public:
    explicit Match(std::size_t most_frames_back) : moments_(most_frames_back + 1) { remember(); }

    [[nodiscard]] std::uint64_t frame() const { return simulation_.frame(); }
    [[nodiscard]] std::uint64_t confirmed() const { return confirmed_; }
    [[nodiscard]] View view() const { return simulation_.view(); }
    [[nodiscard]] std::uint64_t checksum() const { return checksum_; }

    void step(const Input& input) {
        simulation_.step(input, frame_seconds);
        remember();
    }
    void go_back_to(std::uint64_t earlier) { simulation_.restore(moment(earlier).checkpoint); }

    void confirm(std::uint64_t last) {
        while (confirmed_ < last) {
            add_to_checksum(moment(++confirmed_).view);
            simulation_.confirm(confirmed_, [this](const Effect& effect) {
                constexpr std::array news{"player %d is hit\n", "player %d blocks\n",
                                          "player %d wins the round\n", "a draw\n",
                                          "player %d wins the match\n"};
                std::printf(news[effect.kind], effect.player + 1);
                add_to_checksum(effect);
            });
        }
    }

private:
    struct Moment {
        weft::Checkpoint checkpoint;
        View view;
    };

    Moment& moment(std::uint64_t number) { return moments_[number % moments_.size()]; }
    void remember() {
        simulation_.save(moment(frame()).checkpoint);
        moment(frame()).view = view();
    }
    void add_to_checksum(const auto& value) {
        const std::string_view bytes(reinterpret_cast<const char*>(&value), sizeof(value));
        checksum_ = checksum_ * 31 + std::hash<std::string_view>()(bytes);
    }

    weft::Simulation<Input, Effect, View> simulation_{
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("libfight.so")};
    std::vector<Moment> moments_;
    std::uint64_t confirmed_ = 0;
    std::uint64_t checksum_ = 0;
};

}  // namespace duel
