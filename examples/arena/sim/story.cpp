// The cutscenes, the waves and the ending. They are written in steps, so the game can be saved in any frame.

#include "scripts.hpp"
#include "world.hpp"

namespace arena {
namespace {

using weft::step;

// Types a line out. One key press completes it, and another moves on.
void say(World& world, std::string_view speaker, Color color, std::string_view text) {
    step("say", [&] {
        Dialogue& line =
            world.dialogue = {speaker, text, color};  // outside the inner steps: set again on loading
        const weft::Skippable key{world.confirmed};
        const auto type_a_letter = [&](std::size_t& typed) {
            line.typed = ++typed;
            if (typed < text.size()) weft::step_delay("pause", text[typed - 1] == '.' ? 0.25 : 0.03);
            return typed < text.size();
        };
        step("type",
             [&] { weft::race(key, [&] { weft::repeat("letters", std::size_t{0}, type_a_letter); }); });
        line.typed = text.size();
        weft::step_with_timeout("read", 1.8, [&] { weft::yield_(key); });
        line = {};
    });
}

void move_camera(Camera& camera, Vec to, double zoom, double seconds) {
    weft::when_all([&] { weft::step_tween("pan", camera.at, to, seconds, weft::easing::in_out_cubic); },
                   [&] { weft::step_tween("zoom", camera.zoom, zoom, seconds, weft::easing::in_out_sine); });
}

void announce(World& world, std::string text, Color color) {
    step("announce", [&] { world.banner = {std::move(text), color}; });
    weft::step_tween("unfurl", world.banner.size, 1, 0.45, weft::easing::out_back);
}

void flash_banner(World& world, std::string text, Color color) {
    step("banner", [&] {
        announce(world, std::move(text), color);
        step("hold", 0.9);
        weft::step_tween("furl", world.banner.size, 0, 0.25, weft::easing::in_back);
    });
}

// Nothing here checks for a skip, yet a skip leaves the camera and all else just where the scene would.
void intro(World& world) {
    step("wide shot", [&] { world.camera.zoom = 0.36; });
    weft::when_all([&] { move_camera(world.camera, {}, 2.2, 3.5); },
                   [&] { flash_banner(world, "WEFT ARENA", mint); });
    say(world, "THE LOOM", rose, "A LOOSE THREAD... IN MY PATTERN.");
    step("reply", [&] {
        weft::when_all([&] { move_camera(world.camera, world.player->at, 2.6, 1.6); },
                       [&] { say(world, "SHUTTLE", mint, "JUST PASSING THROUGH. BACK AND FORTH, MOSTLY."); });
    });
    say(world, "THE LOOM", rose, "NEEDLES! SPINDLES! UNPICK IT.");
    move_camera(world.camera, world.player->at * 0.9, 1, 1);
}

void awakening(World& world) {
    move_camera(world.camera, {}, 1.8, 1.4);
    weft::when_all([&] { weft::step_tween("swell", world.boss->size, 1.25, 1.5, weft::easing::out_elastic); },
                   [&] { say(world, "THE LOOM", rose, "ENOUGH. I HAVE TEN THOUSAND THREADS TO SPARE."); });
    move_camera(world.camera, world.player->at * 0.55, 0.72, 1);
    step("wake", [&] {
        world.player->health = Player::full_health;
        world.boss->awake.set();
    });
}

// The scene gets a coroutine of its own, so that a skip ends where the scene does.
void play(World& world, const char* name, void (*scene)(World&)) {
    step(name, [&] {
        weft::Owner scope;
        world.cutscene = scope.start_coroutine({.name = "cutscene"}, [&] {
            weft::when_all([&] { weft::step_tween("bars in", world.camera.letterbox, 1, 0.4); },
                           [&] { scene(world); });
            weft::step_tween("bars out", world.camera.letterbox, 0, 0.3);
        });
        world.cutscene.join();
    });
}

Vec far_from_the_player(World& world) {
    for (;;) {
        const Vec place = world.random_offset(150, arena_radius - 80);
        if (!within(place, world.player->at, 420)) return place;
    }
}

void wave(World& world, int number, std::initializer_list<Kind> kinds) {
    step("wave " + std::to_string(number), [&] {
        flash_banner(world, "WAVE " + std::to_string(number), white);
        for (const Kind kind : kinds) {
            step("spawn", [&] { world.spawn(kind, far_from_the_player(world)); });
            step("gap", 0.35);
        }
        step("fight", weft::WaitUntil{[&] { return world.enemies.empty(); }});
    });
}

void campaign(World& world) {
    using enum Kind;
    wave(world, 1, {Needle, Knot, Needle, Spindle, Knot, Needle});
    wave(world, 2, {Spindle, Needle, Knot, Needle, Spindle, Knot, Needle, Knot, Spindle, Needle, Knot});
    play(world, "awakening", awakening);
    step("boss", weft::WaitUntil{[&] { return !world.boss; }});
}

}  // namespace

void tell_story(World& world) {
    world.scripts->story.run([&] {
        play(world, "intro", intro);
        const bool won =
            step("campaign", [&] { return weft::race([&] { campaign(world); }, world.player->died) == 0; });
        announce(world, won ? "THE LOOM IS STILL" : "UNRAVELLED", won ? mint : rose);
        step("end", [&] { world.outcome = won ? Outcome::Won : Outcome::Lost; });
    });
}

}  // namespace arena
