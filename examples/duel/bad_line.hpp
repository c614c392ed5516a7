#pragma once

#include "fight.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <map>
#include <optional>
#include <random>
#include <vector>

namespace duel {

// Each repeats all that has not been acknowledged, so a lost one needs no second try.
struct Packet {
    // Some frames in a row, and how many of the other side's the sender has.
    template <class T>
    struct Frames {
        std::uint32_t received, first, count;
        std::array<T, 32> items;
    };

    Frames<Input> inputs;
    Frames<std::uint64_t> checksums;
};

// `own` is what this side has for the other, and `theirs` what it has had from there.
template <class T>
struct Exchange {
    void read(const Packet::Frames<T>& frames) {
        acknowledged = std::max<std::size_t>(acknowledged, frames.received);
        for (std::size_t at = theirs.size();
             at >= frames.first &&
             at - frames.first < std::min<std::size_t>(frames.count, frames.items.size());
             ++at)
            theirs.push_back(frames.items[at - frames.first]);
    }
    [[nodiscard]] Packet::Frames<T> write() const {
        Packet::Frames<T> frames{
            static_cast<std::uint32_t>(theirs.size()), static_cast<std::uint32_t>(acknowledged), 0, {}};
        for (std::size_t at = acknowledged; at < own.size() && frames.count != frames.items.size(); ++at)
            frames.items[frames.count++] = own[at];
        return frames;
    }
    [[nodiscard]] bool is_delivered() const { return acknowledged >= own.size(); }

    std::vector<T> own, theirs;
    std::size_t acknowledged = 0;
};

// UDP on loopback, made as bad as a real line: 2 to 6 frames of delay, and a fifth of all packets lost.
class BadLine {
public:
    // The host listens on `port`, or on any if that is 0, and answers whoever writes first.
    BadLine(std::uint16_t port, bool is_host);
    BadLine(const BadLine&) = delete;
    BadLine& operator=(const BadLine&) = delete;
    ~BadLine();

    [[nodiscard]] std::uint16_t port() const;
    // Call it once in each frame.
    void send(const Packet& packet);
    std::optional<Packet> receive();

private:
    int socket_;
    sockaddr_in peer_{};
    std::minstd_rand dice_;
    std::uint64_t now_ = 0;
    std::multimap<std::uint64_t, Packet> delayed_;
};

}  // namespace duel
