// A frame of the open inspector, with the tick of the coroutines that it watches. A tenth of them are busy.
#include <imgui.h>

#include <weft/inspector.hpp>

#include "contenders/stage.hpp"

namespace bench {
namespace {

class Inspected final : public Workload {
public:
    explicit Inspected(std::uint32_t count) {
        ImGui::CreateContext();
        ImGuiIO& io = ImGui::GetIO();
        io.IniFilename = nullptr;
        io.DisplaySize = {1280, 720};
        io.Fonts->Build();
        for (std::uint32_t n = 0; n < count; ++n) {
            if (n % 10 == 0) owners_.emplace_back(scheduler_).set_name("enemy");
            owners_.back().start_coroutine({"script " + std::to_string(n % 97)}, [n] {
                for (;;) n % 10 == 0 ? weft::yield_() : weft::yield_(3600.0);
            });
        }
    }
    Inspected(const Inspected&) = delete;
    Inspected& operator=(const Inspected&) = delete;
    ~Inspected() override { ImGui::DestroyContext(); }

    // Enough frames to take in a rebuilding of the tree, and a timed frame.
    void step() override {
        for (int frame = 0; frame < 50; ++frame, ++frame_number) {
            scheduler_.tick(frame_seconds);
            ImGui::NewFrame();
            inspector_.draw();
            ImGui::Render();
            if (frame_number < 2 || ImGui::GetDrawData()->TotalVtxCount > 1000) tally.add(0);
        }
    }
    [[nodiscard]] Tally expected() const override { return {frame_number, 0}; }

private:
    weft::Scheduler scheduler_;
    std::deque<weft::Owner> owners_;
    weft::Inspector inspector_{scheduler_};
};

}  // namespace

void enter_weft_inspector(Catalogue& catalogue) {
    enter<Inspected>(catalogue, "weft", {"inspector", "A frame with the inspector open", {10'000}});
}

}  // namespace bench
