#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <random>

namespace duel {

// Each repeats all the sender's buttons that have not been acknowledged, so a lost one needs no second try.
struct Packet {
    std::uint32_t received;  // how many frames of buttons the sender has of the other side's
    std::uint32_t first;
    std::uint32_t count;
    std::array<std::uint8_t, 64> buttons;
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
