#include "panel.hpp"

namespace arena {
namespace {

void render(SDL_Renderer* renderer, SDL_Texture* font, const ImDrawList& list) {
    for (const ImDrawCmd& command : list.CmdBuffer) {
        const ImVec4& clip = command.ClipRect;
        const SDL_Rect area{static_cast<int>(clip.x), static_cast<int>(clip.y),
                            static_cast<int>(clip.z - clip.x), static_cast<int>(clip.w - clip.y)};
        if (area.w <= 0 || area.h <= 0) continue;
        const ImDrawVert& first = list.VtxBuffer[0];
        SDL_RenderSetClipRect(renderer, &area);
        SDL_RenderGeometryRaw(renderer, font, &first.pos.x, sizeof first,
                              reinterpret_cast<const SDL_Color*>(&first.col), sizeof first, &first.uv.x,
                              sizeof first, list.VtxBuffer.Size, list.IdxBuffer.Data + command.IdxOffset,
                              static_cast<int>(command.ElemCount), sizeof(ImDrawIdx));
    }
    SDL_RenderSetClipRect(renderer, nullptr);
}

}  // namespace

Panel::Panel(SDL_Renderer* renderer, Font& font, weft::Scheduler& scheduler)
    : renderer_(renderer), inspector_(scheduler), font_(font) {
    ImGui::CreateContext(&font.atlas);
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {static_cast<float>(screen_size.x), static_cast<float>(screen_size.y)};
}

Panel::~Panel() { ImGui::DestroyContext(); }

bool Panel::take(const SDL_Event& event) {
    const bool is_key = event.type == SDL_KEYDOWN;
    if (is_key && event.key.repeat == 0 && event.key.keysym.scancode == SDL_SCANCODE_F1) open = !open;
    if (!open) return false;
    ImGuiIO& io = ImGui::GetIO();
    if (event.type == SDL_MOUSEMOTION)
        io.MousePos = {static_cast<float>(event.motion.x), static_cast<float>(event.motion.y)};
    if (event.type == SDL_MOUSEWHEEL) io.MouseWheel += static_cast<float>(event.wheel.y);
    if (event.type == SDL_TEXTINPUT) io.AddInputCharactersUTF8(event.text.text);
    pressed_ |= event.type == SDL_MOUSEBUTTONDOWN;
    released_ |= event.type == SDL_MOUSEBUTTONUP;
    erased_ |= is_key && event.key.keysym.scancode == SDL_SCANCODE_BACKSPACE;
    return is_key && io.WantTextInput;
}

void Panel::draw() {
    if (!open) return;
    ImGuiIO& io = ImGui::GetIO();
    // A click within one frame is spread over two.
    io.MouseDown[0] = std::exchange(pressed_, false) || (!std::exchange(released_, false) && io.MouseDown[0]);
#if IMGUI_VERSION_NUM >= 18700
    io.AddKeyEvent(ImGuiKey_Backspace, std::exchange(erased_, false));
#else
    io.KeyMap[ImGuiKey_Backspace] = 0;
    io.KeysDown[0] = std::exchange(erased_, false);
#endif
    ImGui::NewFrame();
    ImGui::SetNextWindowPos({12, 330}, ImGuiCond_FirstUseEver);
    inspector_.draw(&open);
    ImGui::Render();
    const ImDrawData& lists = *ImGui::GetDrawData();
    for (int index = 0; index != lists.CmdListsCount; ++index)
        render(renderer_, font_.texture.get(), *lists.CmdLists[index]);
}

}  // namespace arena
