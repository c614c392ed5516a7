#pragma once

#include "sim/game.hpp"

namespace arena {

// A scripted player, with no powers but looking and pressing keys. It gives its first round away, to see the
// enemies at their worst, tries both ways to restart, and then plays until it wins. It has its own scheduler,
// which no menu pauses.
class Autopilot {
public:
    // In a game that has been loaded, it plays to win from the start.
    Autopilot(const Game& game, bool is_loaded);

    Input next_input(double dt);
    [[nodiscard]] bool is_done() const { return script_.is_done(); }

private:
    void play(bool is_loaded);
    void play_round(bool to_win);
    void skip_cutscenes();
    void visit_menu();
    void fight();
    void press(bool Input::*key, double then_wait);

    const Game& game_;
    Input input_;
    weft::Coroutine<> script_;
    weft::Scheduler scheduler_;
};

}  // namespace arena
