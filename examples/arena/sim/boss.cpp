#include "scripts.hpp"
#include "world.hpp"

namespace arena {

void Boss::think() {
    weft::yield_(awake);
    mood = Mood::Attacking;
    world_.scripts->boss.run([&] {
        weft::step("warm up", [&] {
            weft::race([&] { cast_rings(); }, [&] { cast_fans(); },
                       weft::WaitUntil{[&] { return health < breed.health * 3 / 4; }});
            world_.ripple(at, 500, gold);
        });
        weft::step_tween("wind up", windup, 1, 0.8);
        windup = 1;
        weft::when_all([&] { weave(); }, [&] { summon(); });
    });
}

void Boss::cast_rings() {
    constexpr int count = 180;
    for (;;) {
        weft::step("ring", [&] {
            const double offset = world_.random(0, turn);
            for (int index = 0; index != count; ++index) {
                if (index % 30 < 9) continue;  // a way through
                const Vec direction = polar(offset + turn * index / count);
                world_.fire_bullet({at + direction * breed.radius, direction * 150, 5, rose});
            }
        });
        weft::step("after a ring", 1.2);
    }
}

void Boss::cast_fans() {
    for (;;) {
        weft::step("before a fan", 1.7);
        weft::step("fan", [&] {
            for (int index = -2; index <= 2; ++index) {
                world_.fire_bullet({at, polar(angle_of(to_player()) + 0.22 * index, 260), 8, gold});
            }
        });
    }
}

// About 1,600 bullets a second, each of which lives for nine.
void Boss::weave() {
    static constexpr Color threads[] = {rose, ember, violet};
    const double first_angle = weft::step("aim", [&] { return world_.random(0, turn); });
    weft::repeat("weave", 0, [&](int& count) {
        bloom(first_angle + count * (turn / 16 + 0.06), threads[count % std::ssize(threads)]);
        return ++count > 0;
    });
}

// Eight petals, a row at a time.
void Boss::bloom(double angle, Color color) {
    constexpr int petals = 8, rows = 22;
    constexpr double widest = 13, spacing = 0.0165;
    const auto fire_row = [&](double along) {
        const int half = static_cast<int>(widest * std::pow(std::sin(along * turn / 2), 1.2));
        for (int petal = 0; petal != petals; ++petal) {
            for (int across = -half; across <= half; ++across) {
                const Vec direction = polar(angle + turn * petal / petals + 0.16 * along + spacing * across);
                const bool edge = std::abs(across) == half;
                const double speed = 96 - 0.035 * across * across;
                world_.fire_bullet({at + direction * breed.radius, direction * speed, edge ? 4.2 : 3.2,
                                    mix(color, gold, edge ? 0 : 0.45 - 0.06 * std::abs(across))});
            }
        }
    };
    for (int row = 1; row <= rows; ++row) {
        weft::step_delay("before a row", 0.0833);
        weft::step("row", [&] { fire_row(row / (rows + 1.0)); });
    }
}

void Boss::summon() {
    for (bool needle = false;; needle = !needle) {
        weft::step("before a summons", 7.0);
        weft::step("summons", [&] {
            if (world_.enemies.size() < 3)
                world_.spawn(needle ? Kind::Needle : Kind::Knot, world_.random_offset(600, 800));
        });
    }
}

void Boss::die() {
    for (const auto& enemy : world_.enemies) {
        while (enemy && enemy->health > 0) enemy->hurt();
    }
    world_.purge = {at};
    weft::when_all([&] { weft::tween(world_.purge.radius, arena_radius, 1.8, weft::easing::in_quad); },
                   [&] {
                       for (int blast = 0; blast != 12; ++blast) {
                           const Vec place = at + world_.random_offset(0, breed.radius);
                           world_.burst(place, blast % 2 == 0 ? gold : rose, 60);
                           weft::delay(0.15);
                       }
                   });
    Enemy::die();
}

}  // namespace arena
