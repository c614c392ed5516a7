// Saved scripts: a step, and saving and loading many that are in mid-quest.
#include <weft/save.hpp>

#include "contenders/stage.hpp"

namespace bench {
namespace {

struct Quests {
    std::vector<weft::Progress> running;
    std::vector<std::string> texts;
};
Quests& quests_of(Stage& stage) { return *static_cast<Quests*>(stage.extra.get()); }

void quest() {
    weft::step("intro", [] {});
    const int fee = weft::step("haggle", [] { return 40; });
    weft::step("fight", [&] {
        for (int wave = 0; wave < 3; ++wave) weft::step("wave", [] {});
        weft::step("rest", weft::WaitForSeconds<>(600 + fee));
    });
}

void start_quest(Stage& stage, weft::Progress& progress) {
    stage.scheduler.start_coroutine([&progress] { progress.run(quest); });
}

void begin_quests(Stage& stage) {
    stage.extra = std::make_shared<Quests>();
    quests_of(stage).running.resize(stage.count);
    for (weft::Progress& progress : quests_of(stage).running) start_quest(stage, progress);
    stage.tick();
}

void save_all(Stage& stage) {
    Quests& quests = quests_of(stage);
    for (const weft::Progress& progress : quests.running) quests.texts.push_back(progress.to_json());
    stage.done = quests.texts.size();
}

void save_and_quit(Stage& stage) {
    begin_quests(stage);
    save_all(stage);
    stage.scheduler.stop_all_coroutines();
    quests_of(stage).running.clear();
}

// Reads each text, and runs each script back to where it was.
void load_all(Stage& stage) {
    Quests& quests = quests_of(stage);
    for (const std::string& text : quests.texts)
        start_quest(stage, quests.running.emplace_back(weft::Progress::from_json(text)));
    stage.done = stage.scheduler.coroutine_count();
}

// In turns of ten steps with different names.
void take_steps(Stage& stage) {
    weft::Progress progress;
    const auto turn = [&] {
        for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}) {
            if (stage.done < stage.count) weft::step(name, [&] { ++stage.done; });
        }
    };
    stage.scheduler.start_coroutine([&] {
        progress.run([&] {
            while (stage.done < stage.count) weft::step("turn", turn);
        });
    });
}

}  // namespace

void enter_weft_saves(Catalogue& catalogue) {
    const std::vector<std::uint32_t> sizes{10'000, 100'000};
    enter_scene(
        catalogue, {"step", "A step of a saved script", {1'000}}, [](Stage&) {}, take_steps);
    enter_scene(catalogue, {"save", "Saving a script in mid-quest", sizes, Pace::Once}, begin_quests,
                save_all);
    enter_scene(catalogue, {"load", "Loading a script in mid-quest", sizes, Pace::Once}, save_and_quit,
                load_all);
}

}  // namespace bench
