#pragma once

#include "sim/color.hpp"
#include "sim/geometry.hpp"

#include <SDL.h>
#include <imgui.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace arena {

constexpr Vec screen_size{1280, 720};

template <class T>
using SdlPtr = std::unique_ptr<T, void (*)(T*)>;

inline void check_sdl(bool succeeded, const std::string& action) {
    if (!succeeded) throw std::runtime_error("cannot " + action + ": " + SDL_GetError());
}

template <class T>
SdlPtr<T> own(T* made, void (*destroy)(T*), const std::string& what) {
    check_sdl(made != nullptr, "create " + what);
    return {made, destroy};
}

// Dear ImGui's own font, which the inspector's panel uses too.
struct Font {
    explicit Font(SDL_Renderer* renderer);

    ImFontAtlas atlas;
    const ImFont* letters;
    SdlPtr<SDL_Texture> texture{nullptr, SDL_DestroyTexture};
};

// Shapes and text, batched into triangles for an SDL renderer.
class Canvas {
public:
    enum class Align { Left, Centre, Right };

    explicit Canvas(SDL_Renderer* renderer);

    void clear(Color color);
    void flush();
    void present();

    // From now on, `centre` is in the middle of the screen.
    void look_at(Vec centre, double zoom);
    void use_screen_coordinates() { look_at(screen_size * 0.5, 1); }

    void box(Vec corner, Vec size, Color color);
    void line(Vec from, Vec to, double width, Color color);
    void fill(Vec centre, std::span<const Vec> outline, Color color);
    void disc(Vec centre, double radius, Color color);
    void ring(Vec centre, double radius, double width, Color color, double part = 1);
    // A bright spot of this radius with a halo, added to what is beneath.
    void glow(Vec centre, double radius, Color color);
    // `at` is level with the middle of the letters, and each is 6 times `pixel` wide.
    void text(Vec at, std::string_view words, double pixel, Color color, Align align = Align::Left);

    Font& font() noexcept { return font_; }

private:
    // A part of a texture.
    struct Patch {
        float left, top, right, bottom;
    };

    void quad(Vec a, Vec b, Vec c, Vec d, Color color, SDL_Texture* texture = nullptr,
              Patch patch = {0, 0, 1, 1});

    SDL_Renderer* renderer_;
    SdlPtr<SDL_Texture> glow_;
    Font font_;
    SDL_Texture* batch_texture_ = nullptr;
    std::vector<SDL_Vertex> batch_;
    Vec offset_;
    double zoom_ = 1;
};

}  // namespace arena
