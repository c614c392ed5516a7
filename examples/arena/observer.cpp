#include "observer.hpp"

#include <bit>
#include <ostream>

namespace arena {
namespace {

std::uint64_t fold(std::uint64_t hash, std::uint64_t word) {
    return std::rotl(hash ^ word, 29) * 0x9e3779b97f4a7c15;
}

std::uint64_t hash_of(const World& world) {
    std::uint64_t hash = 0;
    const auto add = [&](Vec at, double detail) {
        for (double number : {at.x, at.y, detail}) hash = fold(hash, std::bit_cast<std::uint64_t>(number));
    };
    add(world.camera.at, world.camera.zoom);
    add(world.player->at, world.player->health);
    add(world.ice.at, world.ice.radius);
    if (world.boss) add(world.boss->at, world.boss->health);
    for (const auto& enemy : world.enemies) add(enemy->at, enemy->health);
    for (const Dot& dot : world.dots) add(dot.at, dot.radius);
    return fold(hash, static_cast<std::uint64_t>(world.score));
}

}  // namespace

void Observer::look(const Game& game, const Input& input) {
    const World& world = game.world();
    const Menu& menu = game.menu();
    const std::uint64_t world_hash = hash_of(world);
    hash_ = fold(hash_, world_hash);

    count("frames", true);
    record_peak("peak_bullets", static_cast<double>(world.bullets.coroutine_count()));
    record_peak("peak_coroutines", static_cast<double>(game.scheduler().coroutine_count()));

    count("cutscene_camera_moves", world.in_cutscene() && world.camera.at != camera_);
    count("letters_typed", world.dialogue.typed == typed_ + 1);
    count("cutscenes_skipped", input.skip && in_cutscene_ && !world.in_cutscene());

    // What the last moving frame set off may still land in the first frozen one.
    frozen_frames_ = game.scheduler().delta_time() == 0 ? frozen_frames_ + 1 : 0;
    count("paused_menu_moves",
          frozen_frames_ > 0 && (menu.slide != menu_.slide || menu.pulse != menu_.pulse));
    count("paused_world_moves", frozen_frames_ > 2 && world_hash != world_hash_);

    count("wins", world.outcome == Outcome::Won && outcome_ != Outcome::Won);
    count("losses", world.outcome == Outcome::Lost && outcome_ != Outcome::Lost);
    count("restarts", game.round() != round_);
    if (game.round() != round_) enemies_.clear();
    watch_enemies(game);

    world_hash_ = world_hash;
    round_ = game.round();
    menu_ = menu;
    camera_ = world.camera.at;
    typed_ = world.dialogue.typed;
    outcome_ = world.outcome;
    in_cutscene_ = world.in_cutscene();
}

void Observer::watch_enemies(const Game& game) {
    std::map<const Enemy*, Sighting> seen;
    for (const auto& enemy : game.world().enemies) {
        seen[enemy.get()] = {enemy->at, enemy->mood, enemy->is_stunned(), enemy->time_scale()};
        if (enemy->mood == Mood::Dormant) continue;  // It may be a newcomer at an old address.
        const auto before = enemies_.extract(enemy.get());
        if (before) watch_enemy(*enemy, before.mapped(), game.scheduler().delta_time());
    }
    for (const auto& [address, gone] : enemies_) {
        count("enemies_killed", gone.mood == Mood::Dying);
        count("enemies_self_destructed", gone.mood == Mood::Attacking);
    }
    enemies_ = std::move(seen);
}

void Observer::watch_enemy(const Enemy& enemy, const Sighting& before, double dt) {
    const bool was_hunting = before.mood == Mood::Chasing || before.mood == Mood::Attacking;
    count("patrols_interrupted", before.mood == Mood::Patrolling && enemy.mood == Mood::Chasing);
    count("attacks", before.mood != Mood::Attacking && enemy.mood == Mood::Attacking);
    count("hunts_interrupted", was_hunting && enemy.mood == Mood::Patrolling);
    count("stuns", !before.stunned && enemy.is_stunned());
    count("stunned_moves", before.stunned && enemy.is_stunned() && enemy.at != before.at);

    if (dt > 0 && before.mood == Mood::Chasing && enemy.mood == Mood::Chasing &&
        before.time_scale == enemy.time_scale()) {
        const double pace = length(enemy.at - before.at) / dt / enemy.breed.speed;
        record_peak(enemy.time_scale() < 1 ? "chase_pace_on_ice" : "chase_pace", pace);
    }
}

void Observer::record_peak(const char* what, double value) { counts_[what] = std::max(counts_[what], value); }

void Observer::print(std::ostream& out, const World& world) const {
    out << "world " << std::hex << hash_of(world) << std::dec << "\nposition ";
    for (const std::string& position : world.positions()) out << position << ';';
    out << "\nenemies " << world.enemies.size() << "\nbullets " << world.bullets.coroutine_count()
        << "\nscore " << world.score << '\n';
    out << "hash " << std::hex << hash_ << std::dec << '\n';
    for (const auto& [what, value] : counts_) out << what << ' ' << value << '\n';
}

}  // namespace arena
