#pragma once

#include "peer.hpp"

namespace duel {

// One side of a game over a line. It guesses that the other player still holds the same buttons. When that
// proves wrong, it goes back, and plays those frames again.
class Rollback {
public:
    static constexpr std::size_t most_guesses = 8;

    Rollback(Match& match, Peer& other, std::size_t player) : match_(match), other_(other), player_(player) {}

    [[nodiscard]] bool can_play() const { return used_.size() < other_.inputs.theirs.size() + most_guesses; }
    // The inputs that are final.
    [[nodiscard]] std::span<const Input> confirmed() const {
        return std::span(used_).first(match_.confirmed());
    }

    void play(const Input& input) {
        other_.inputs.own.push_back(input);
        catch_up();
    }

    // Call it once in each frame.
    void talk() {
        other_.listen();
        const std::size_t known = std::min(used_.size(), other_.inputs.theirs.size());
        std::size_t right = match_.confirmed();
        while (right != known && best_guess(right).buttons == used_[right].buttons) ++right;
        if (right != known) {
            ++rewinds;
            match_.go_back_to(right);
            used_.resize(right);
            catch_up();
        }
        match_.confirm(known);
        other_.answer(match_);
    }

    unsigned rewinds = 0;

private:
    [[nodiscard]] Input best_guess(std::size_t frame) const {
        const std::vector<Input>& theirs = other_.inputs.theirs;
        Input input = theirs.empty() ? Input{} : theirs[std::min(frame, theirs.size() - 1)];
        input.buttons[player_] = other_.inputs.own[frame].buttons[player_];
        return input;
    }
    void catch_up() {
        while (used_.size() != other_.inputs.own.size())
            match_.step(used_.emplace_back(best_guess(used_.size())));
    }

    Match& match_;
    Peer& other_;
    std::size_t player_;
    std::vector<Input> used_;  // what was played in each frame, known or guessed
};

}  // namespace duel
