// Edit this file and rebuild it while the host runs, then type `reload` there.

#include "game.hpp"

#include <weft/weft.hpp>

#include <iostream>

namespace {

void say(const char* line) {
    weft::step(line, [=] { std::cout << "frame " << weft::frame() << ": " << line << '\n'; });
}

void escort(Game& game) {
    say("the caravan sets out");
    const int fee = weft::step("haggle", [] { return 40; });
    weft::step("journey", weft::WaitForSeconds<>(10));
    say("the caravan arrives");
    weft::step("pay", [&] { game.gold += fee; });
}

}  // namespace

void start_scripts(Game& game, weft::Owner& owner) {
    owner.start_coroutine({"escort"}, [&game] { game.quest.run([&] { escort(game); }); });
}
