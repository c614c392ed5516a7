#pragma once

#include "bad_line.hpp"
#include "match.hpp"

#include <algorithm>

namespace duel {

// One side of a game over a line. It guesses that the other player still holds the same buttons. When that
// proves wrong, it goes back, and plays those frames again.
class Rollback {
public:
    static constexpr std::size_t most_guesses = 8;

    Rollback(Match& match, BadLine& line, bool is_first_player)
        : match_(match), line_(line), is_first_(is_first_player) {}

    [[nodiscard]] bool can_play() const { return own_.size() < theirs_.size() + most_guesses; }
    [[nodiscard]] bool is_settled() const {
        return match_.confirmed() == own_.size() && they_have_ >= own_.size();
    }

    void play(std::uint8_t buttons) {
        own_.push_back(buttons);
        catch_up();
    }

    // Call it once in each frame.
    void talk() {
        ++frames_of_silence;
        std::size_t first_wrong = own_.size();
        while (const std::optional<Packet> packet = line_.receive()) {
            frames_of_silence = 0;
            they_have_ = std::max<std::size_t>(they_have_, packet->received);
            for (std::size_t at = theirs_.size(); at >= packet->first && at < packet->first + packet->count;
                 ++at) {
                theirs_.push_back(packet->buttons[at - packet->first]);
                if (at < first_wrong && theirs_[at] != used_[at]) first_wrong = at;
            }
        }
        if (first_wrong != own_.size()) {
            ++rewinds;
            match_.go_back_to(first_wrong);
            catch_up();
        }
        match_.confirm(std::min(own_.size(), theirs_.size()));

        Packet packet{
            static_cast<std::uint32_t>(theirs_.size()), static_cast<std::uint32_t>(they_have_), 0, {}};
        for (std::size_t at = they_have_; at < own_.size() && packet.count != packet.buttons.size(); ++at)
            packet.buttons[packet.count++] = own_[at];
        line_.send(packet);
    }

    unsigned rewinds = 0;
    unsigned frames_of_silence = 0;

private:
    void catch_up() {
        used_.resize(own_.size());
        for (std::size_t at = match_.frame(); at != own_.size(); ++at) {
            used_[at] = theirs_.empty() ? 0 : theirs_[std::min(at, theirs_.size() - 1)];
            match_.step(is_first_ ? Input{{own_[at], used_[at]}} : Input{{used_[at], own_[at]}});
        }
    }

    Match& match_;
    BadLine& line_;
    bool is_first_;
    // The buttons of each frame. `used_` is what was played for the other side, known or guessed.
    std::vector<std::uint8_t> own_, theirs_, used_;
    std::size_t they_have_ = 0;
};

}  // namespace duel
