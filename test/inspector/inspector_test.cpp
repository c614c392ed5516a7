// Drives the inspector with a simulated mouse and keyboard, and reads the text that it draws.

#include "support/fixture.hpp"

#include <weft/inspector.hpp>

#include <imgui.h>
#include <imgui_internal.h>

using namespace weft;
using namespace weft::test;

namespace {

class Screen : public Fixture {
public:
    Screen() {
        ImGui::CreateContext();
        ImGuiIO& io = ImGui::GetIO();
        io.IniFilename = nullptr;
        io.DisplaySize = {1280, 720};
        io.Fonts->Build();
    }
    ~Screen() { ImGui::DestroyContext(); }

    // Gives the text of a frame.
    std::string draw() {
        ImGui::NewFrame();
        ImGui::SetNextWindowSize({1200, 600});
        ImGui::Begin("weft");
        ImGui::LogToClipboard();
        inspector.draw();
        ImGui::End();
        ImGui::Render();
        return ImGui::GetClipboardText();
    }

    void click(ImVec2 at) {
        ImGuiIO& io = ImGui::GetIO();
        for (const bool down : {false, true, false, false}) {
#if IMGUI_VERSION_NUM >= 18700
            io.AddMousePosEvent(at.x, at.y);
            io.AddMouseButtonEvent(0, down);
#else
            io.MousePos = at;
            io.MouseDown[0] = down;
#endif
            draw();
        }
    }

    // The toolbar's items follow one another from the window's corner.
    void press(std::string_view wanted) {
        const ImGuiStyle& style = ImGui::GetStyle();
        ImVec2 at = ImGui::FindWindowByName("weft")->DC.CursorStartPos;
        for (const char* label : {"Pause", "Resume", "Stop", "Skip"}) {
            if (label == wanted) break;
            at.x += ImGui::CalcTextSize(label).x + 2 * style.FramePadding.x + style.ItemSpacing.x;
        }
        click({at.x + 8, at.y + 8});
    }

    // Row -1 is the headings.
    void click_cell(int row, int column = 0) {
        const ImGuiTable& table = *GImGui->Tables.GetByIndex(0);
        const float height = ImGui::GetTextLineHeight() + 2 * ImGui::GetStyle().CellPadding.y;
        click({table.Columns[column].MinX + 14,
               table.OuterRect.Min.y + (static_cast<float>(row) + 1.5F) * height});
    }

    // Whether it shows these, in this order.
    boost::test_tools::predicate_result shows(std::initializer_list<std::string_view> parts) {
        draw();
        const std::string text = draw();
        std::size_t at = 0;
        for (const std::string_view part : parts) at = at == text.npos ? at : text.find(part, at);
        boost::test_tools::predicate_result result(at != text.npos);
        result.message() << "it showed: " << text;
        return result;
    }

    Inspector inspector{scheduler};
};

void sleep_long() { yield_(90.0); }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(inspecting, Screen)

BOOST_AUTO_TEST_CASE(it_shows_the_tree_with_waits_and_names_stay_text) {
    Owner level;
    Owner goblin;
    level.set_name("level %s%n");
    goblin.set_name("goblin");
    goblin.set_parent(level);
    goblin.start_coroutine({"brain##1 100%d"}, [] { start_coroutine({"legs"}, sleep_long).join(); });
    tick(60);
    BOOST_TEST(shows({"level %s%n", "goblin", "brain##1 100%d", "legs", "inspector_test.cpp:", "89.00 s"}));
    BOOST_TEST(shows({"heap ", " of " + std::to_string(scheduler.memory_use().stack_bytes / 1024)}));
    click_cell(0);
    BOOST_TEST(!shows({"legs"}));
    click_cell(0);
    BOOST_TEST(shows({"legs"}));
}

BOOST_AUTO_TEST_CASE(clicks_pause_resume_stop_and_skip_the_selected_coroutine) {
    const auto first = start_coroutine({"first"}, sleep_long);
    const auto second = start_coroutine({"second"}, sleep_long);
    BOOST_TEST(shows({"first", "second"}));
    click_cell(1);
    BOOST_TEST(shows({"call stack"}));
    press("Pause");
    BOOST_TEST((second.is_paused() && !first.is_paused()));
    BOOST_TEST(shows({"second", "paused"}));
    press("Resume");
    BOOST_TEST(!second.is_paused());
    press("Skip");
    BOOST_TEST(second.status() == Status::Finished);
    click_cell(0);
    press("Stop");
    BOOST_TEST(first.status() == Status::Stopped);
    BOOST_TEST(shows({"0 coroutines"}));
}

BOOST_AUTO_TEST_CASE(it_sorts_and_filters) {
    for (const char* name : {"pear", "apple", "quince"}) start_coroutine({name}, sleep_long);
    BOOST_TEST(shows({"pear", "apple", "quince"}));
    click_cell(-1);
    BOOST_TEST(shows({"apple", "pear", "quince"}));
    click_cell(-1);
    BOOST_TEST(shows({"quince", "pear", "apple"}));
    press("filter");
    ImGui::GetIO().AddInputCharactersUTF8("app");
    BOOST_TEST(shows({"apple"}));
    BOOST_TEST(!shows({"pear"}));
}

BOOST_AUTO_TEST_CASE(it_lists_deadlocks_and_errors_from_before_it_was_drawn) {
    Owner goblin;
    goblin.set_name("goblin");
    goblin.start_coroutine({"brain"}, [] { throw std::runtime_error("lost %s"); });
    Coroutine<> second;
    const auto first = start_coroutine({"chicken"}, [&] { yield_(), yield_(second); });
    second = start_coroutine({"egg"}, [&] { yield_(first); });
    tick();
    BOOST_TEST(reported_once("lost"));
    BOOST_TEST(shows({"deadlock:", "egg", "recent errors", "goblin / brain", "lost %s"}));
}

BOOST_AUTO_TEST_SUITE_END()
