#pragma once

#include "canvas.hpp"
#include "panel.hpp"
#include "sim/game.hpp"

#include <optional>

namespace arena {

// A window and its keyboard.
class Window {
public:
    explicit Window(Game& game);

    // Gives nothing once the window has been closed.
    std::optional<Input> read_input();
    // Draws, waits for the next frame, and returns how long this one took, in seconds.
    double show(const Game& game);

private:
    struct Video {
        Video();
        Video(const Video&) = delete;
        Video& operator=(const Video&) = delete;
        ~Video() { SDL_Quit(); }
    };

    Video video_;
    SdlPtr<SDL_Window> window_;
    SdlPtr<SDL_Renderer> renderer_;
    Canvas canvas_;
    Panel panel_;
    std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

// Writes a BMP of twice the window's size, with SDL's software renderer. It needs no display. The inspector
// is given one more frame of the game to time.
void save_screenshot(Game& game, const std::string& path, bool with_inspector);

}  // namespace arena
