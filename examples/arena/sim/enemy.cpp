#include "enemy.hpp"

#include "world.hpp"

namespace arena {
namespace {

constexpr double sight = 380, memory = 700;

Breed breed_of(Kind kind) {
    switch (kind) {
        case Kind::Needle:
            return {.name = "needle", .health = 7, .radius = 19, .speed = 170, .reach = 190, .color = rose};
        case Kind::Spindle:
            return {
                .name = "spindle", .health = 10, .radius = 22, .speed = 110, .reach = 340, .color = violet};
        case Kind::Knot:
            return {.name = "knot", .health = 6, .radius = 17, .speed = 215, .reach = 70, .color = ember};
        case Kind::Loom: break;
    }
    return {.name = "the Loom", .health = 200, .radius = 64, .speed = 0, .reach = 0, .color = rose};
}

}  // namespace

Enemy::Enemy(World& world, Kind given_kind, Vec place)
    : kind(given_kind), breed(breed_of(kind)), at(place), world_(world) {
    set_name(breed.name);
}

void Enemy::restore(int saved_health, double saved_size) {
    health = saved_health;
    size = saved_size;
    if (health <= 0) killed_.set();
}

// A whole life, from top to bottom.
void Enemy::start() {
    if (size < 1) {
        world_.ripple(at, 80, breed.color);
        weft::tween(size, 1, 0.6, weft::easing::out_back);
    }
    brain_ = start_coroutine({.name = "brain"}, &Enemy::think, this);
    weft::yield_(killed_);
    brain_.stop();
    mood = Mood::Dying;
    die();
    world_.score += 10 * breed.health;
    destroy();
}

// Ice slows every wait, tween and step of this enemy, and none of them knows about it.
void Enemy::update() { set_time_scale(within(at, world_.ice.at, world_.ice.radius) ? ice_time_scale : 1); }

// The brain goes on afterwards from wherever it was, even in mid-lunge. Holds are counted, so stuns may
// overlap.
void Enemy::stun(double seconds) {
    world_.ripple(at, 70, gold);
    start_coroutine({.name = "stun"}, [this, seconds] {
        const weft::PauseToken hold = brain_.hold();
        weft::yield_(seconds);
    });
}

void Enemy::hurt() {
    if (--health == 0) killed_.set();
    provoked_.pulse();
    start_locked({.id = "flash", .replace = true}, [this] {
        for (const double by : weft::punch(0.1)) flash = by;
    });
}

void Enemy::think() {
    const weft::WaitUntil sees_player{[&] { return length(to_player()) < sight; }};
    const auto remembers_player = [&] { return length(to_player()) <= memory && world_.player->health > 0; };
    while (world_.player->health > 0) {
        weft::race([&] { patrol(); }, sees_player, provoked_);
        weft::run_while(remembers_player, [&] { hunt(); });
        windup = 0;
    }
    patrol();
}

// Wanders, drifting toward the player.
void Enemy::patrol() {
    mood = Mood::Patrolling;
    for (;;) {
        const Vec goal =
            limit(at + unit(to_player()) * 110 + world_.random_offset(60, 160), arena_radius - 60);
        weft::with_timeout(3, [&] {
            while (!within(at, goal, 12)) step_toward(goal, breed.speed * 0.6);
        });
        weft::yield_(world_.random(0.1, 0.5));
    }
}

void Enemy::hunt() {
    for (;;) {
        chase();
        attack();
    }
}

void Enemy::chase() {
    mood = Mood::Chasing;
    do {
        step_toward(world_.player->at, breed.speed);
    } while (length(to_player()) > breed.reach);
}

void Enemy::attack() {
    mood = Mood::Attacking;
    facing = angle_of(to_player());
    weft::tween(windup, 1, 0.55);
    if (kind == Kind::Needle) lunge();
    if (kind == Kind::Spindle) shoot();
    if (kind == Kind::Knot) explode();
    windup = 0;
    weft::yield_(0.8);
}

void Enemy::lunge() {
    const Vec goal = limit(at + polar(facing, 320), arena_radius - breed.radius);
    const std::size_t first =
        weft::race([&] { weft::tween(at, goal, weft::Speed{640}, weft::easing::out_quad); },
                   weft::WaitUntil{[&] { return length(to_player()) < breed.radius + Player::radius; }});
    if (first == 1) world_.player->hurt();
}

void Enemy::shoot() {
    for (int round = 0; round != 3; ++round) {
        facing = angle_of(to_player());
        for (double spread : {-0.3, 0.0, 0.3})
            world_.fire_bullet({at, polar(facing + spread, 240), 7, violet});
        weft::delay(0.2);
    }
}

// Several calls and a race deep in its own brain. It is deleted once that has unwound, at the next wait.
void Enemy::explode() {
    world_.ripple(at, blast_radius, ember);
    world_.burst(at, ember, 40);
    if (length(to_player()) < blast_radius) world_.player->hurt();
    destroy();
}

void Enemy::die() {
    world_.burst(at, breed.color, 26);
    weft::tween(size, 0, 0.25, weft::easing::in_back);
}

// Takes one frame.
void Enemy::step_toward(Vec goal, double speed) {
    Vec heading = unit(goal - at);
    for (const auto& other : world_.enemies) {
        if (other && within(at, other->at, 3 * breed.radius)) heading += unit(at - other->at) * 0.7;
    }
    facing = angle_of(goal - at);
    at += unit(heading) * (speed * weft::delta_time());
    weft::yield_();
}

Vec Enemy::to_player() const { return world_.player->at - at; }

}  // namespace arena
