#include "player.hpp"

#include "world.hpp"

namespace arena {

// The boss's bullets start at its rim, so its middle would be a place to hide.
constexpr double loom_clearance = 105;

void Player::update() {
    if (world_.in_cutscene() || died.is_set()) return;
    const Input& input = world_.input;
    const double dt = weft::delta_time();

    at += (limit(input.move, 1) * speed + polar(facing, boost_)) * dt;
    at = unit(at) * std::clamp(length(at), loom_clearance, arena_radius - 20);
    if (input.move != Vec{}) {
        facing += std::remainder(angle_of(input.move) - facing, turn) * std::min(1.0, 18 * dt);
    }

    if (input.fire) use("shoot", &Player::shoot);
    if (input.dash) use("dash", &Player::dash);
    if (input.stun) use("stun", &Player::stun);
    if (input.ice) use("ice", &Player::freeze);
}

void Player::late_update() {
    if (world_.in_cutscene()) return;
    Camera& camera = world_.camera;
    const Vec focus = at * (world_.boss && world_.boss->awake.is_set() ? 0.55 : 0.9);
    camera.at += (focus - camera.at) * std::min(1.0, 5 * weft::delta_time());
}

bool Player::hurt() {
    if (recovery > 0 || boost_ > 0 || world_.in_cutscene() || died.is_set() || !world_.boss) return false;
    world_.burst(at, white, --health == 0 ? 80 : 16);
    if (health == 0) died.set();
    start_coroutine({.name = "hurt"}, [this] {
        recovery = 1;
        weft::when_all([&] { weft::tween(recovery, 0, 1.3); },
                       [&] {
                           for (const double by : weft::shake(0.4))
                               world_.camera.shake = polar(facing, 16 * by);
                       });
    });
    return true;
}

// An ability holds its lock until it has cooled down, and a press meanwhile does nothing.
void Player::use(const char* name, void (Player::*ability)()) {
    start_locked({.id = name, .wait_seconds = 0}, ability, this);
}

void Player::shoot() {
    const Enemy* target = world_.nearest_target(at, 650);
    const double aim = target != nullptr ? angle_of(target->at - at) : facing;
    world_.fire_shot(at + polar(aim, 16), aim + world_.random(-0.04, 0.04));
    weft::yield_(0.13);
}

void Player::dash() {
    dash_charge = 0;
    if (world_.input.move != Vec{}) facing = angle_of(world_.input.move);
    for (double t : weft::over(0.28)) {
        boost_ = 900 * (1 - t);
        if (weft::delta_time() > 0) world_.burst(at, mint, 1);
    }
    weft::tween(dash_charge, 1, 0.9);
}

void Player::stun() {
    Enemy* target = world_.nearest_enemy(at, stun_range);
    if (target == nullptr) return;
    target->stun(2.5);
    start_coroutine({.name = "bolt"}, [this, enemy = weft::ref_to(target)] {
        Vec bolt = at;
        const auto aim = [&] { return enemy ? enemy->at : bolt; };
        weft::race([&] { weft::tween_to(bolt, aim, 0.2); },
                   [&] {
                       for (;; weft::delay(0.017)) world_.burst(bolt, gold, 2);
                   });
    });
    stun_charge = 0;
    weft::tween(stun_charge, 1, 3);
}

void Player::freeze() {
    ice_charge = 0;
    world_.ice = {at};
    weft::when_all([&] { weft::tween(ice_charge, 1, 8); },
                   [&] {
                       weft::tween(world_.ice.radius, 230, 0.4, weft::easing::out_back);
                       weft::delay(4.5);
                       weft::tween(world_.ice.radius, 0, 0.6, weft::easing::in_cubic);
                   });
}

}  // namespace arena
