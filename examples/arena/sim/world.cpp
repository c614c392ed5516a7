#include "world.hpp"

#include "scripts.hpp"

namespace arena {
namespace {

// Thousands of these run at once.
void fly_bullet(World& world, Dot bullet) {
    Player& player = *world.player;
    while (within(bullet.at, {}, arena_radius) && !within(bullet.at, world.purge.at, world.purge.radius)) {
        if (within(bullet.at, player.at, bullet.radius + Player::radius) && player.hurt()) return;
        world.dots.push_back(bullet);
        weft::yield_();
        bullet.at += bullet.velocity * weft::delta_time();
    }
}

void fly_shot(World& world, Dot shot) {
    while (within(shot.at, {}, arena_radius)) {
        Enemy* target = world.nearest_target(shot.at, shot.radius);
        if (target != nullptr) {
            world.burst(shot.at, mint, 3);
            return target->hurt();
        }
        world.dots.push_back(shot);
        weft::yield_();
        shot.at += shot.velocity * weft::delta_time();
    }
}

void fly_spark(World& world, Vec from, Vec path, Color color) {
    for (double t : weft::over(world.random(0.3, 0.8), weft::easing::out_quad)) {
        world.dots.push_back({from + path * t, {}, 4.5 - 3 * t, fade(color, 1 - t * t)});
    }
}

double gap(const Enemy& enemy, Vec point) { return length(enemy.at - point) - enemy.breed.radius; }

}  // namespace

World::World(weft::Scheduler& host, std::uint64_t seed)
    : scheduler(host),
      dice(seed),
      scripts(std::make_shared<Scripts>()),
      bullets(host),
      effects(host),
      director(host) {
    player = scheduler.create<Player>(*this);
    boss = scheduler.create<Boss>(*this);
    player->set_name("player");
    bullets.set_name("bullets");
    effects.set_name("effects");
    director.set_name("director");
}

void World::begin() { director.start_coroutine({.name = "story"}, tell_story, std::ref(*this)); }

Vec World::random_offset(double nearest, double farthest) {
    const double angle = random(0, turn);
    return polar(angle, random(nearest, farthest));
}

Enemy* World::nearest_enemy(Vec to, double range) const {
    Enemy* nearest = nullptr;
    for (const auto& enemy : enemies) {
        if (!enemy || !enemy->can_be_hit() || gap(*enemy, to) >= range) continue;
        nearest = enemy.get();
        range = gap(*enemy, to);
    }
    return nearest;
}

Enemy* World::nearest_target(Vec to, double range) const {
    if (!boss || !boss->can_be_hit() || gap(*boss, to) >= range) return nearest_enemy(to, range);
    Enemy* nearer = nearest_enemy(to, gap(*boss, to));
    return nearer != nullptr ? nearer : boss.get();
}

// The world saves the bullets and leaves the effects out, so a saved script may start any of these.
void World::fire_bullet(Dot bullet) {
    bullet.hostile = true;
    bullets.start_coroutine({.name = "bullet"}, weft::unsaved(fly_bullet), std::ref(*this), bullet);
}

void World::fire_shot(Vec from, double angle) {
    effects.start_coroutine({.name = "shot"}, fly_shot, std::ref(*this),
                            Dot{from, polar(angle, 900), 6, mint});
}

void World::burst(Vec at, Color color, int sparks) {
    for (int spark = 0; spark != sparks; ++spark) {
        effects.start_coroutine({.name = "spark"}, weft::unsaved(fly_spark), std::ref(*this), at,
                                random_offset(15, 40 + 2.5 * sparks), color);
    }
}

void World::ripple(Vec at, double radius, Color color) {
    effects.start_coroutine({.name = "ripple"}, weft::unsaved([=, this] {
                                for (double t : weft::over(0.5, weft::easing::out_cubic)) {
                                    ripples.push_back({at, radius * t, fade(color, 1 - t * t)});
                                }
                            }));
}

}  // namespace arena
