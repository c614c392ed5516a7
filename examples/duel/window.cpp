#include "window.hpp"

#include <stdexcept>

#ifdef DUEL_HAS_SDL

#include <SDL.h>
#include <SDL_test_font.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace duel {
namespace {

constexpr int height = 400;
constexpr int ground = 360;

// For each player, in the order of the buttons.
constexpr std::array<std::array<SDL_Scancode, 6>, 2> key_map{
    {{SDL_SCANCODE_A, SDL_SCANCODE_D, SDL_SCANCODE_W, SDL_SCANCODE_S, SDL_SCANCODE_F, SDL_SCANCODE_G},
     {SDL_SCANCODE_LEFT, SDL_SCANCODE_RIGHT, SDL_SCANCODE_UP, SDL_SCANCODE_DOWN, SDL_SCANCODE_K,
      SDL_SCANCODE_L}}};

class SdlWindow final : public Window {
public:
    SdlWindow() {
        if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
            SDL_CreateWindowAndRenderer(stage_width, height, 0, &window_, &pen_) != 0)
            throw std::runtime_error(SDL_GetError());
        SDL_SetWindowTitle(window_, "Duel");
    }
    ~SdlWindow() override {
        SDLTest_CleanupTextDrawing();
        SDL_DestroyRenderer(pen_);
        SDL_DestroyWindow(window_);
        SDL_Quit();
    }

    std::optional<Keys> show(const View& view, std::span<const Spark> sparks) override {
        fill({0, 0, stage_width, height}, 0x1b1e2b);
        fill({0, ground, stage_width, height}, 0x3a3f58);
        fill({stage_width / 2 - 2 * view.seconds_left, 50, 4 * view.seconds_left, 6}, 0xc8c8c8);
        draw(view.fighters[0], 20, 0x4aa3ff);
        draw(view.fighters[1], stage_width - 320, 0xff6a4a);
        for (const auto [x, y] : view.shots) {
            if (x != 0) fill({static_cast<int>(x) - 10, ground - static_cast<int>(y), 20, 14}, 0xffe066);
        }
        for (const Spark& spark : sparks) {
            const Fighter& target = view.fighters[static_cast<std::size_t>(spark.effect.player)];
            write(target.x - 20, ground - target.y - body_height - 16,
                  spark.effect.kind == Effect::Hit ? " HIT" : "BLOCK");
        }
        write(20, ground + 8, "A D walk  W jump  S block");
        write(20, ground + 22, "F punch   G fire");
        write(stage_width / 2 - 92, ground + 22, "Backspace rewinds time");
        write(stage_width - 316, ground + 8, "Left Right walk  Up jump  Down block");
        write(stage_width - 316, ground + 22, "                 K punch  L fire");
        SDL_RenderPresent(pen_);
        due_ = std::max(due_ + std::chrono::microseconds(16'667), std::chrono::steady_clock::now());
        std::this_thread::sleep_until(due_);

        for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
            if (event.type == SDL_QUIT) return std::nullopt;
        }
        const Uint8* held = SDL_GetKeyboardState(nullptr);
        Keys keys{{}, held[SDL_SCANCODE_BACKSPACE] != 0};
        for (std::size_t player = 0; player != 2; ++player) {
            for (std::size_t bit = 0; bit != 6; ++bit)
                keys.input.buttons[player] |= static_cast<std::uint8_t>(held[key_map[player][bit]] << bit);
        }
        return keys;
    }

private:
    void fill(SDL_Rect box, Uint32 colour) {
        SDL_SetRenderDrawColor(pen_, colour >> 16 & 255, colour >> 8 & 255, colour & 255, 255);
        SDL_RenderFillRect(pen_, &box);
    }

    void write(int x, int y, const char* text) {
        SDL_SetRenderDrawColor(pen_, 232, 232, 232, 255);
        SDLTest_DrawString(pen_, x, y, text);
    }

    void draw(const Fighter& fighter, int bar, Uint32 colour) {
        fill({bar, 20, 3 * std::max(fighter.health, 0), 16}, colour);
        for (int win = 0; win < fighter.wins; ++win) fill({bar + 18 * win, 44, 12, 12}, 0xffe066);

        const int top = ground - fighter.y - body_height;
        fill({fighter.x - body_width / 2, top, body_width, body_height},
             fighter.pose == Fighter::Hurt ? 0xffffff : colour);
        fill({fighter.x + fighter.facing * 14 - 4, top + 14, 8, 8}, 0x1b1e2b);
        const int fist = fighter.pose == Fighter::Punching    ? reach
                         : fighter.pose == Fighter::WindingUp ? -30
                                                              : 30;
        fill({fighter.x + fighter.facing * fist - 9, top + 34, 18,
              fighter.pose == Fighter::Blocking ? 70 : 18},
             0xe8e8e8);
    }

    SDL_Window* window_ = nullptr;
    SDL_Renderer* pen_ = nullptr;
    std::chrono::steady_clock::time_point due_;
};

}  // namespace

std::unique_ptr<Window> Window::open() { return std::make_unique<SdlWindow>(); }

}  // namespace duel

#else

std::unique_ptr<duel::Window> duel::Window::open() {
    throw std::runtime_error("it was built without SDL2, so it can only play a recording, with --headless");
}

#endif
