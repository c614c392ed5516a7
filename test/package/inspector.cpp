// A user's program, with a Dear ImGui of its own.
#include <weft/inspector.hpp>

#include <imgui.h>

int main() {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {1280, 720};
    io.Fonts->Build();
    weft::Inspector inspector(weft::Scheduler::instance());
    for (int frame = 0; frame < 2; ++frame) {
        ImGui::NewFrame();
        inspector.draw();
        ImGui::Render();
    }
    return ImGui::GetDrawData()->TotalVtxCount > 0 ? 0 : 1;
}
