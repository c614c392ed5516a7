// A game for the browser. Each star is a script.

#include <weft/weft.hpp>

#include <emscripten/em_js.h>
#include <emscripten/html5.h>

#include <algorithm>
#include <random>
#include <string>

// clang-format off
EM_JS(void, fill, (double x, double y, double width, double height, const char* colour), {
    const pen = document.getElementById('stage').getContext('2d');
    pen.fillStyle = UTF8ToString(colour);
    pen.fillRect(x - width / 2, y - height / 2, width, height);
});
EM_JS(void, say, (const char* text), { document.getElementById('news').textContent = UTF8ToString(text); });
EM_JS_DEPS(catch_stars, "$UTF8ToString");
// clang-format on

namespace {

constexpr int lanes = 5;
constexpr double middle_of(int lane) { return 50 + 100.0 * lane; }

struct Game {
    explicit Game(weft::Scheduler& scheduler) : level(scheduler) {
        scheduler.start_coroutine(&Game::read_keys, this);
        level.start_coroutine([this] {
            for (std::minstd_rand dice;; weft::delay(0.9))
                level.start_coroutine(&Game::star, this, static_cast<int>(dice() % lanes));
        });
    }

    void read_keys() {
        for (;;) {
            const std::string key = keys.next();
            if (key == "p") level.is_paused() ? level.resume() : level.pause();
            if (level.is_paused() || (key != "ArrowLeft" && key != "ArrowRight")) continue;
            lane = std::clamp(lane + (key == "ArrowLeft" ? -1 : 1), 0, lanes - 1);
            level.start_coroutine([this] { weft::tween(basket, middle_of(lane), weft::Speed{900}); });
        }
    }

    void star(int its_lane) {
        for (const double t : weft::over(2.5, weft::easing::in_quad))
            stars.push_back({middle_of(its_lane), 360 * t});
        if (std::abs(basket - middle_of(its_lane)) > 45) {
            for (const double by : weft::shake(0.3)) jolt = 10 * by;
            return;
        }
        ++caught;
        for (const double by : weft::punch(0.4)) width = 80 + 30 * by;
    }

    void draw() const {
        fill(250, 200, 500, 400, "#1b1e2b");
        for (const auto& [x, y] : stars) fill(x + jolt, y, 18, 18, "#ffe066");
        fill(basket + jolt, 375, width, 20, "#4aa3ff");
        say((level.is_paused() ? "Paused"
                               : "Lane " + std::to_string(lane + 1) + ", caught " + std::to_string(caught))
                .c_str());
    }

    weft::Signal<std::string> keys;
    std::vector<std::pair<double, double>> stars;
    int lane = lanes / 2;
    int caught = 0;
    double basket = middle_of(lane), width = 80, jolt = 0;
    weft::Owner level;
};

}  // namespace

int main() {
    weft::Scheduler scheduler;
    Game game(scheduler);
    // A callback cannot switch. It may emit, which only wakes.
    const auto on_key = [](int /*type*/, const EmscriptenKeyboardEvent* event, void* of) {
        return static_cast<Game*>(of)->keys.emit(event->key), false;
    };
    emscripten_set_keydown_callback(EMSCRIPTEN_EVENT_TARGET_WINDOW, &game, false, on_key);
    for (;;) {
        const double dt = weft::next_animation_frame();
        auto before = std::exchange(game.stars, {});
        scheduler.tick(dt);
        if (game.level.is_paused()) game.stars = std::move(before);
        game.draw();
    }
}
