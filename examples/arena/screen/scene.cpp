#include "view.hpp"

namespace arena {
namespace {

constexpr Color cloth{14, 17, 40}, thread{27, 33, 72};

// An outlined star whose points lie at `outer` and whose notches at `inner`.
void draw_star(Canvas& canvas, Vec at, double angle, int points, double outer, double inner, Color color) {
    const auto layer = [&](double scale, Color paint) {
        std::vector<Vec> outline;
        for (int corner = 0; corner != 2 * points; ++corner) {
            const double radius = corner % 2 == 0 ? outer : inner;
            outline.push_back(at + polar(angle + turn * corner / (2 * points), radius * scale));
        }
        canvas.fill(at, outline, paint);
    };
    layer(1, color);
    layer(std::max(0.0, 1 - 3.5 / inner), mix(night, color, 0.22));
}

void draw_dart(Canvas& canvas, Vec at, double angle, double size, double sweep, Color color) {
    const Vec nose = at + polar(angle, 1.4 * size), tail = at - polar(angle, 0.4 * size);
    canvas.fill(at, std::array{nose, at + polar(angle + sweep, 1.2 * size), tail}, color);
    canvas.fill(at, std::array{nose, at + polar(angle - sweep, 1.2 * size), tail}, mix(color, night, 0.35));
}

void draw_floor(Canvas& canvas) {
    canvas.disc({}, arena_radius, cloth);
    for (int index = -14; index <= 14; ++index) {
        const double across = 60.0 * index, along = std::sqrt(arena_radius * arena_radius - across * across);
        canvas.line({across, -along}, {across, along}, 2, thread);
        canvas.line({-along, across}, {along, across}, 2, thread);
    }
    for (double radius : {150, 450}) canvas.ring({}, radius, 5, thread);
    canvas.ring({}, arena_radius + 12, 24, fade(violet, 0.18));
    canvas.ring({}, arena_radius, 5, violet);
}

void draw_ice(Canvas& canvas, const Circle& ice) {
    if (ice.radius <= 0) return;
    canvas.disc(ice.at, ice.radius, fade(frost, 0.16));
    canvas.ring(ice.at, ice.radius, 3, fade(frost, 0.8));
    for (int arm = 0; arm != 6; ++arm) {
        const double angle = turn * arm / 6;
        canvas.line(ice.at, ice.at + polar(angle, 0.85 * ice.radius), 3, fade(frost, 0.25));
        for (double along : {0.35, 0.6}) {
            const Vec fork = ice.at + polar(angle, along * ice.radius);
            for (double side : {-0.9, 0.9}) {
                canvas.line(fork, fork + polar(angle + side, 0.18 * ice.radius), 3, fade(frost, 0.25));
            }
        }
    }
}

void draw_boss(Canvas& canvas, const Boss& boss, double time) {
    const double radius = boss.breed.radius * boss.size;
    if (radius <= 0) return;
    const Color color = mix(boss.size > 1.05 ? rose : slate, white, 0.35 * boss.flash);
    canvas.glow(boss.at, 1.1 * radius, fade(color, 0.16));
    draw_star(canvas, boss.at, 0.25 * time, 12, 1.1 * radius, 0.85 * radius, color);
    draw_star(canvas, boss.at, -0.5 * time, 6, 0.75 * radius, 0.5 * radius, mix(color, gold, boss.windup));
    canvas.glow(boss.at, radius * (0.2 + 0.03 * std::sin(3 * time)), mix(rose, gold, boss.windup));
}

void draw_enemy(Canvas& canvas, const Enemy& enemy, double time) {
    const double radius = enemy.breed.radius * enemy.size;
    if (radius <= 0) return;
    Color color = enemy.is_stunned() ? gold : enemy.time_scale() < 1 ? frost : enemy.breed.color;
    color = mix(color, white, std::max(enemy.flash, 0.6 * enemy.windup));
    canvas.glow(enemy.at, 1.2 * radius, fade(color, 0.16));

    const Color warning = fade(enemy.breed.color, 0.25 * enemy.windup);
    if (enemy.kind == Kind::Needle) {
        canvas.line(enemy.at, enemy.at + polar(enemy.facing, 260 * enemy.windup), 10, warning);
        draw_dart(canvas, enemy.at, enemy.facing, radius * 1.15, 2.65, color);
    } else if (enemy.kind == Kind::Spindle) {
        canvas.line(enemy.at, enemy.at + polar(enemy.facing, 1.6 * radius), 8, color);
        draw_star(canvas, enemy.at, enemy.facing, 3, radius, radius, color);
    } else {
        canvas.disc(enemy.at, Enemy::blast_radius * enemy.windup, warning);
        draw_star(canvas, enemy.at, enemy.facing, 8, radius * (1.25 + 0.4 * enemy.windup), 0.8 * radius,
                  color);
    }

    if (enemy.can_be_hit() && enemy.health < enemy.breed.health) {
        canvas.ring(enemy.at, radius + 14, 2.5, fade(color, 0.6), 1.0 * enemy.health / enemy.breed.health);
    }
    if (!enemy.is_stunned()) return;
    for (int star = 0; star != 3; ++star)
        canvas.glow(enemy.at + polar(6 * time + turn * star / 3, radius + 22), 4, gold);
}

void draw_player(Canvas& canvas, const Player& player, double time) {
    if (player.health == 0) return;
    const bool blink = std::sin(50 * player.recovery) > 0.2;
    canvas.glow(player.at, 24, fade(mint, 0.16));
    draw_dart(canvas, player.at - polar(player.facing, 14), player.facing + turn / 2, 8 + std::sin(40 * time),
              2.5, fade(frost, 0.7));
    draw_dart(canvas, player.at, player.facing, 20, 2.35, fade(mint, blink ? 0.3 : 1));
    canvas.disc(player.at, Player::radius - 1, white);
}

}  // namespace

void draw_scene(Canvas& canvas, const World& world) {
    const double time = world.scheduler.time();
    canvas.clear(night);
    canvas.look_at(world.camera.at + world.camera.shake, world.camera.zoom);

    draw_floor(canvas);
    draw_ice(canvas, world.ice);
    for (const Dot& dot : world.dots) canvas.glow(dot.at, dot.radius, dot.color);
    for (const Circle& ripple : world.ripples) canvas.ring(ripple.at, ripple.radius, 6, ripple.color);
    if (world.purge.radius > 0) {
        canvas.ring(world.purge.at, world.purge.radius, 14,
                    fade(white, 1 - world.purge.radius / arena_radius));
    }
    if (world.boss) draw_boss(canvas, *world.boss, time);
    for (const auto& enemy : world.enemies) draw_enemy(canvas, *enemy, time);
    draw_player(canvas, *world.player, time);
}

}  // namespace arena
