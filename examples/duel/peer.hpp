#pragma once

#include "bad_line.hpp"
#include "match.hpp"

namespace duel {

// The other end of a line: a player or a spectator. The two exchange inputs, and compare checksums.
class Peer {
public:
    Peer(std::uint16_t port, bool is_host) : line(port, is_host) {}

    void listen() {
        ++frames_of_silence;
        while (const std::optional<Packet> packet = line.receive()) {
            frames_of_silence = 0;
            inputs.read(packet->inputs);
            checksums_.read(packet->checksums);
        }
    }

    // Call it once in each frame.
    void answer(const Match& match) {
        std::vector<std::uint64_t>& own = checksums_.own;
        while (own.size() <= match.confirmed()) own.push_back(match.checksum(own.size()));
        while (agreed_ < std::min(own.size(), checksums_.theirs.size()) &&
               own[agreed_] == checksums_.theirs[agreed_])
            ++agreed_;
        line.send({inputs.write(), checksums_.write()});
    }

    [[nodiscard]] std::optional<std::size_t> first_difference() const {
        return agreed_ < std::min(checksums_.own.size(), checksums_.theirs.size()) ? std::optional(agreed_)
                                                                                   : std::nullopt;
    }
    [[nodiscard]] bool has_been_heard() const { return !checksums_.theirs.empty(); }
    // Whether both have all that this side has, and agree on it.
    [[nodiscard]] bool is_settled() const {
        return inputs.is_delivered() && checksums_.is_delivered() && agreed_ == checksums_.own.size();
    }

    BadLine line;
    Exchange<Input> inputs;
    unsigned frames_of_silence = 0;

private:
    Exchange<std::uint64_t> checksums_;
    std::size_t agreed_ = 0;
};

}  // namespace duel
