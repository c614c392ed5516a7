#include "canvas.hpp"

namespace arena {
namespace {

constexpr double halo = 2;  // in radii
constexpr int circle_steps = 96;

SdlPtr<SDL_Texture> make_glow(SDL_Renderer* renderer) {
    constexpr int size = 64;
    constexpr double middle = (size - 1) / 2.0;
    std::vector<Color> pixels;
    for (int y = 0; y != size; ++y) {
        for (int x = 0; x != size; ++x) {
            const double out = std::min(1.0, length({x - middle, y - middle}) / middle);
            const double core = std::clamp(4 * (1 - out * halo), 0.0, 1.0);
            pixels.push_back(fade({255, 255, 255}, core + 0.5 * (1 - out) * (1 - out)));
        }
    }
    auto texture =
        own(SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, size, size),
            SDL_DestroyTexture, "a texture");
    SDL_UpdateTexture(texture.get(), nullptr, pixels.data(), size * sizeof(Color));
    SDL_SetTextureBlendMode(texture.get(), SDL_BLENDMODE_ADD);
    SDL_SetTextureScaleMode(texture.get(), SDL_ScaleModeLinear);
    return texture;
}

}  // namespace

Font::Font(SDL_Renderer* renderer) : letters(atlas.AddFontDefault()) {
    unsigned char* pixels = nullptr;
    int width = 0, height = 0;
    atlas.GetTexDataAsRGBA32(&pixels, &width, &height);
    texture =
        own(SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height),
            SDL_DestroyTexture, "a font");
    SDL_UpdateTexture(texture.get(), nullptr, pixels, 4 * width);
    SDL_SetTextureBlendMode(texture.get(), SDL_BLENDMODE_BLEND);
}

Canvas::Canvas(SDL_Renderer* renderer) : renderer_(renderer), glow_(make_glow(renderer)), font_(renderer) {
    SDL_RenderSetLogicalSize(renderer_, static_cast<int>(screen_size.x), static_cast<int>(screen_size.y));
    SDL_SetRenderDrawBlendMode(renderer_, SDL_BLENDMODE_BLEND);
}

void Canvas::clear(Color color) {
    SDL_SetRenderDrawColor(renderer_, color.r, color.g, color.b, color.a);
    SDL_RenderClear(renderer_);
}

void Canvas::present() {
    flush();
    SDL_RenderPresent(renderer_);
}

void Canvas::look_at(Vec centre, double zoom) {
    zoom_ = zoom;
    offset_ = screen_size * 0.5 - centre * zoom;
}

void Canvas::box(Vec corner, Vec size, Color color) {
    quad(corner, corner + Vec{size.x, 0}, corner + size, corner + Vec{0, size.y}, color);
}

void Canvas::line(Vec from, Vec to, double width, Color color) {
    const Vec side = unit({from.y - to.y, to.x - from.x}) * (width / 2);
    quad(from + side, to + side, to - side, from - side, color);
}

void Canvas::fill(Vec centre, std::span<const Vec> outline, Color color) {
    Vec last = outline.back();
    for (const Vec next : outline) {
        quad(centre, last, next, centre, color);
        last = next;
    }
}

void Canvas::disc(Vec centre, double radius, Color color) { ring(centre, radius / 2, radius, color); }

void Canvas::ring(Vec centre, double radius, double width, Color color, double part) {
    const double inner = std::max(0.0, radius - width / 2), outer = radius + width / 2;
    const int steps = radius * zoom_ > 60 ? circle_steps : circle_steps / 3;
    for (int step = 0; step != steps; ++step) {
        const Vec from = polar(turn * (part * step / steps - 0.25));
        const Vec to = polar(turn * (part * (step + 1) / steps - 0.25));
        quad(centre + from * inner, centre + from * outer, centre + to * outer, centre + to * inner, color);
    }
}

void Canvas::glow(Vec centre, double radius, Color color) {
    const double reach = radius * halo;
    quad(centre + Vec{-reach, -reach}, centre + Vec{reach, -reach}, centre + Vec{reach, reach},
         centre + Vec{-reach, reach}, color, glow_.get());
}

void Canvas::text(Vec at, std::string_view words, double pixel, Color color, Align align) {
    const double scale = pixel * 6 / font_.letters->GetCharAdvance('M');
    const double width = static_cast<double>(words.size()) * 6 * pixel;
    at = at - Vec{width * static_cast<int>(align) / 2, font_.letters->FontSize * scale / 2};
    for (const char character : words) {
        const ImFontGlyph& glyph = *font_.letters->FindGlyph(static_cast<unsigned char>(character));
        const Vec low = at + Vec{glyph.X0, glyph.Y0} * scale, high = at + Vec{glyph.X1, glyph.Y1} * scale;
        quad(low, {high.x, low.y}, high, {low.x, high.y}, color, font_.texture.get(),
             {glyph.U0, glyph.V0, glyph.U1, glyph.V1});
        at.x += 6 * pixel;
    }
}

void Canvas::quad(Vec a, Vec b, Vec c, Vec d, Color color, SDL_Texture* texture, Patch patch) {
    if (texture != batch_texture_) flush();
    batch_texture_ = texture;
    const auto vertex = [&](Vec at, float u, float v) {
        const Vec place = at * zoom_ + offset_;
        return SDL_Vertex{{static_cast<float>(place.x), static_cast<float>(place.y)},
                          {color.r, color.g, color.b, color.a},
                          {u, v}};
    };
    const SDL_Vertex first = vertex(a, patch.left, patch.top),
                     opposite = vertex(c, patch.right, patch.bottom);
    batch_.insert(batch_.end(), {first, vertex(b, patch.right, patch.top), opposite, first, opposite,
                                 vertex(d, patch.left, patch.bottom)});
}

void Canvas::flush() {
    if (batch_.empty()) return;
    const int count = static_cast<int>(batch_.size());
    check_sdl(SDL_RenderGeometry(renderer_, batch_texture_, batch_.data(), count, nullptr, 0) == 0, "draw");
    batch_.clear();
}

}  // namespace arena
