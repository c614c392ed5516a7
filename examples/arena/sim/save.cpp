// weft saves how far the scripts have come. The world is the game's to save, and that is all of this file.
// Sparks, shots and cooldowns are left out, and an enemy looks around afresh.

#include "scripts.hpp"
#include "world.hpp"

#include <sstream>

namespace arena {

struct Body {
    Kind kind;
    Vec at;
    int health;
    double size;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Color, r, g, b, a)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dot, at, velocity, radius, color)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Camera, at, zoom, letterbox)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Banner, text, color, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Body, kind, at, health, size)

struct SavedWorld {
    std::string dice, story, boss_script;
    Camera camera;
    Banner banner;
    Vec player_at;
    int player_health, score;
    bool boss_is_awake;
    Outcome outcome;
    std::vector<Body> bodies;  // the boss and the enemies
    std::vector<Dot> bullets;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedWorld, dice, story, boss_script, camera, banner, player_at,
                                   player_health, score, boss_is_awake, outcome, bodies, bullets)

std::string World::save() const {
    std::ostringstream dice_text;
    dice_text << dice;
    SavedWorld saved{dice_text.str(),
                     scripts->story.to_json(),
                     scripts->boss.to_json(),
                     camera,
                     banner,
                     player->at,
                     player->health,
                     score,
                     boss && boss->awake.is_set(),
                     outcome,
                     {},
                     {}};
    const auto add = [&](const Enemy* body) {
        if (body != nullptr) saved.bodies.push_back({body->kind, body->at, body->health, body->size});
    };
    add(boss.get());
    for (const auto& enemy : enemies) add(enemy.get());
    std::ranges::copy_if(dots, std::back_inserter(saved.bullets), &Dot::hostile);
    return nlohmann::json(saved).dump();
}

void World::load(const std::string& text) {
    const auto saved = nlohmann::json::parse(text).get<SavedWorld>();
    *scripts = {weft::Progress::from_json(saved.story), weft::Progress::from_json(saved.boss_script)};
    if (!(std::istringstream(saved.dice) >> dice)) throw std::runtime_error("its random numbers are damaged");
    camera = saved.camera;
    banner = saved.banner;
    score = saved.score;
    outcome = saved.outcome;
    player->at = saved.player_at;
    player->health = saved.player_health;
    if (player->health <= 0) player->died.set();

    bool has_boss = false;
    for (const Body& body : saved.bodies) {
        has_boss = has_boss || body.kind == Kind::Loom;
        if (body.kind != Kind::Loom) spawn(body.kind, body.at);
        (body.kind == Kind::Loom ? *boss : *enemies.back()).restore(body.health, body.size);
    }
    if (saved.boss_is_awake) boss->awake.set();
    if (!has_boss) boss.reset();
    for (const Dot& bullet : saved.bullets) fire_bullet(bullet);
}

std::vector<std::string> World::positions() const {
    std::vector<std::string> all = scripts->story.positions();
    for (const std::string& position : scripts->boss.positions()) all.push_back("loom/" + position);
    return all;
}

}  // namespace arena
