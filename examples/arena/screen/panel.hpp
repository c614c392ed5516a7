#pragma once

#include "canvas.hpp"

#include <weft/inspector.hpp>

namespace arena {

// weft's inspector, with the least that Dear ImGui needs to run on an SDL renderer.
class Panel {
public:
    Panel(SDL_Renderer* renderer, Font& font, weft::Scheduler& scheduler);
    Panel(const Panel&) = delete;
    Panel& operator=(const Panel&) = delete;
    ~Panel();

    // Returns whether the event is the panel's alone. F1 opens and closes it.
    bool take(const SDL_Event& event);
    void draw();

    bool open = false;

private:
    SDL_Renderer* renderer_;
    weft::Inspector inspector_;
    const Font& font_;
    bool pressed_ = false, released_ = false, erased_ = false;  // since the last frame
};

}  // namespace arena
