#include "bad_line.hpp"

#include <unistd.h>

#include <system_error>

namespace duel {

BadLine::BadLine(std::uint16_t port, bool is_host)
    : socket_(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0)), dice_(is_host ? 1 : 2) {
    sockaddr_in own{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    if (!is_host) peer_ = own, own.sin_port = 0;
    if (bind(socket_, reinterpret_cast<sockaddr*>(&own), sizeof(own)) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot open the port");
}

BadLine::~BadLine() { close(socket_); }

std::uint16_t BadLine::port() const {
    sockaddr_in own{};
    socklen_t size = sizeof(own);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&own), &size);
    return ntohs(own.sin_port);
}

void BadLine::send(const Packet& packet) {
    if (peer_.sin_port == 0) return;
    if (dice_() % 5 != 0) delayed_.emplace(now_ + 2 + dice_() % 5, packet);
    for (auto [due, end] = delayed_.equal_range(now_); due != end; ++due)
        sendto(socket_, &due->second, sizeof(Packet), 0, reinterpret_cast<sockaddr*>(&peer_), sizeof(peer_));
    delayed_.erase(now_++);
}

std::optional<Packet> BadLine::receive() {
    for (;;) {
        Packet packet{};
        sockaddr_in from{};
        socklen_t size = sizeof(from);
        const auto got =
            recvfrom(socket_, &packet, sizeof(packet), 0, reinterpret_cast<sockaddr*>(&from), &size);
        if (got < 0) return std::nullopt;
        if (got != sizeof(packet)) continue;
        if (peer_.sin_port == 0) peer_ = from;
        if (from.sin_port == peer_.sin_port) return packet;
    }
}

}  // namespace duel
