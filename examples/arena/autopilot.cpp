#include "autopilot.hpp"

namespace arena {
namespace {

// How bad it would be to keep going this way for half a second.
double risk(const World& world, const std::vector<Dot>& threats, Vec move) {
    const Vec here = world.player->at, velocity = move * Player::speed;
    double total = 0;
    for (const Dot& threat : threats) {
        for (double ahead : {0.03, 0.08, 0.14, 0.2, 0.3, 0.4, 0.5}) {
            const Vec there = threat.at + threat.velocity * ahead;
            if (within(here + velocity * ahead, there, threat.radius + 16)) total += 1 / (ahead * ahead);
        }
    }
    const Vec soon = here + velocity * 0.2;
    const Enemy* target = world.nearest_target(here, 2 * arena_radius);
    if (target != nullptr) {
        total += std::abs(length(target->at - soon) - (target->kind == Kind::Loom ? 460 : 260)) / 100;
    }
    return total + std::max(0.0, length(soon) - 750) / 20;
}

Vec safest_move(const World& world) {
    std::vector<Dot> threats;
    for (const Dot& dot : world.dots) {
        if (dot.hostile && within(dot.at, world.player->at, 200)) threats.push_back(dot);
    }
    for (const auto& enemy : world.enemies) threats.push_back({enemy->at, {}, 70, {}});

    Vec best;
    double least = risk(world, threats, best);
    for (int direction = 0; direction != 8; ++direction) {
        const Vec move = polar(turn * direction / 8);
        const double candidate = risk(world, threats, move) + 0.2;
        if (candidate < least) std::tie(best, least) = std::pair(move, candidate);
    }
    return best;
}

}  // namespace

Autopilot::Autopilot(const Game& game, bool is_loaded) : game_(game) {
    script_ = scheduler_.start_coroutine(&Autopilot::play, this, is_loaded);
}

Input Autopilot::next_input(double dt) {
    input_ = {};
    scheduler_.tick(dt);
    return input_;
}

void Autopilot::play(bool is_loaded) {
    if (!is_loaded) {
        play_round(false);
        press(&Input::confirm, 0.5);
        for (const auto key : {&Input::pause, &Input::down, &Input::confirm}) press(key, 0.5);  // RESTART
    }
    play_round(true);
    while (game_.world().outcome != Outcome::Won) {
        press(&Input::confirm, 0.1);
        play_round(true);
    }
}

void Autopilot::play_round(bool to_win) {
    weft::Owner hands;
    hands.start_coroutine(&Autopilot::skip_cutscenes, this);
    if (to_win) {
        hands.start_coroutine(&Autopilot::fight, this);
        hands.start_coroutine(&Autopilot::visit_menu, this);
    }
    weft::yield_(weft::WaitUntil{[&] { return game_.world().outcome != Outcome::Undecided; }});
    weft::yield_(1.0);
}

void Autopilot::skip_cutscenes() {
    for (;;) {
        weft::yield_(weft::WaitUntil{[&] { return game_.world().dialogue.typed > 24; }});
        press(&Input::confirm, 0.5);
        press(&Input::skip, 0.5);
    }
}

void Autopilot::visit_menu() {
    weft::yield_(weft::WaitUntil{[&] { return game_.world().bullets.coroutine_count() > 5'000; }});
    press(&Input::pause, 0.8);
    press(&Input::down, 0.4);
    press(&Input::up, 0.4);
    press(&Input::confirm, 0);
}

void Autopilot::fight() {
    for (;; weft::yield_()) {
        const World& world = game_.world();
        const Vec here = world.player->at;
        input_.move = safest_move(world);
        input_.fire = world.nearest_target(here, 560) != nullptr;
        input_.stun = world.nearest_enemy(here, 220) != nullptr;
        input_.ice = world.nearest_enemy(here, 280) != nullptr;
        input_.dash = world.nearest_enemy(here, 60) != nullptr;
    }
}

void Autopilot::press(bool Input::*key, double then_wait) {
    input_.*key = true;
    weft::yield_(then_wait);
}

}  // namespace arena
