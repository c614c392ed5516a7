#include "window.hpp"

#include "view.hpp"

#include <thread>

namespace arena {
namespace {

constexpr int window_width = static_cast<int>(screen_size.x), window_height = static_cast<int>(screen_size.y);

void draw(Canvas& canvas, Panel& panel, const Game& game) {
    draw_scene(canvas, game.world());
    draw_overlay(canvas, game);
    canvas.flush();
    panel.draw();
    canvas.present();
}

void note_press(Input& input, SDL_Scancode key) {
    input.fire |= key == SDL_SCANCODE_SPACE;
    input.dash |= key == SDL_SCANCODE_LSHIFT || key == SDL_SCANCODE_RSHIFT;
    input.stun |= key == SDL_SCANCODE_Q;
    input.ice |= key == SDL_SCANCODE_E;
    input.confirm |= key == SDL_SCANCODE_RETURN || key == SDL_SCANCODE_KP_ENTER;
    input.skip |= key == SDL_SCANCODE_TAB;
    input.pause |= key == SDL_SCANCODE_ESCAPE;
    input.save |= key == SDL_SCANCODE_F5;
    input.load |= key == SDL_SCANCODE_F9;
    input.up |= key == SDL_SCANCODE_W || key == SDL_SCANCODE_UP;
    input.down |= key == SDL_SCANCODE_S || key == SDL_SCANCODE_DOWN;
}

}  // namespace

Window::Video::Video() {
    check_sdl(SDL_Init(SDL_INIT_VIDEO) == 0, "open a display");
    // With no display SDL falls back on a window that nobody can see.
    if (SDL_GetCurrentVideoDriver() == std::string_view("offscreen") &&
        SDL_getenv("SDL_VIDEODRIVER") == nullptr) {
        SDL_Quit();
        throw std::runtime_error("there is no display. Use --headless to run without one.");
    }
}

Window::Window(Game& game)
    : window_(own(SDL_CreateWindow("weft arena", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, window_width,
                                   window_height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI),
                  SDL_DestroyWindow, "a window")),
      renderer_(own(SDL_CreateRenderer(window_.get(), -1, SDL_RENDERER_PRESENTVSYNC), SDL_DestroyRenderer,
                    "a renderer")),
      canvas_(renderer_.get()),
      panel_(renderer_.get(), canvas_.font(), game.scheduler()) {}

std::optional<Input> Window::read_input() {
    Input input;
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
        if (event.type == SDL_QUIT) return std::nullopt;
        if (panel_.take(event)) continue;
        if (event.type == SDL_KEYDOWN && event.key.repeat == 0) note_press(input, event.key.keysym.scancode);
    }
    const Uint8* keys = SDL_GetKeyboardState(nullptr);
    const auto held = [keys](SDL_Scancode key, SDL_Scancode other) {
        return keys[key] || keys[other] ? 1.0 : 0.0;
    };
    input.move = {held(SDL_SCANCODE_D, SDL_SCANCODE_RIGHT) - held(SDL_SCANCODE_A, SDL_SCANCODE_LEFT),
                  held(SDL_SCANCODE_S, SDL_SCANCODE_DOWN) - held(SDL_SCANCODE_W, SDL_SCANCODE_UP)};
    input.fire |= keys[SDL_SCANCODE_SPACE] != 0;
    return input;
}

double Window::show(const Game& game) {
    draw(canvas_, panel_, game);
    std::this_thread::sleep_until(shown_ + std::chrono::milliseconds(4));  // in case there is no vsync
    const auto before = std::exchange(shown_, std::chrono::steady_clock::now());
    return weft::Seconds(shown_ - before).count;
}

void save_screenshot(Game& game, const std::string& path, bool with_inspector) {
    const auto surface = own(
        SDL_CreateRGBSurfaceWithFormat(0, 2 * window_width, 2 * window_height, 32, SDL_PIXELFORMAT_RGB888),
        SDL_FreeSurface, "an image");
    const auto renderer = own(SDL_CreateSoftwareRenderer(surface.get()), SDL_DestroyRenderer, "a renderer");
    Canvas canvas(renderer.get());
    Panel panel(renderer.get(), canvas.font(), game.scheduler());
    panel.open = with_inspector;
    if (with_inspector) {
        panel.draw();
        game.step({}, 1.0 / 60);
        panel.draw();
    }
    draw(canvas, panel, game);
    check_sdl(SDL_SaveBMP(surface.get(), path.c_str()) == 0, "write the screenshot");
}

}  // namespace arena
