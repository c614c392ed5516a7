// Plays the quest with no screen, checks a save in every frame, and loads each of those in the patched game.

#include "village.hpp"

#include <iostream>

namespace {

constexpr std::size_t frames_to_play = 540;

struct SavedGame {
    World world;
    std::string scripts = weft::Progresses().to_json();
    std::size_t frames = 0;
};

// Plays on to the end. Gives a save for each frame on the way, if that is wanted, and one for the last.
std::vector<SavedGame> play(SavedGame from, Release release, bool saves_often) {
    weft::Progresses scripts = weft::Progresses::from_json(from.scripts);
    std::string error;
    weft::Scheduler scheduler({.on_error = [&](const weft::ErrorReport& report) { error = report.message; }});
    Village village(from.world, scheduler, scripts, release);
    std::vector<SavedGame> saves;
    for (std::size_t frames = from.frames; error.empty(); ++frames) {
        if (saves_often || frames == frames_to_play) saves.push_back({from.world, scripts.to_json(), frames});
        if (frames == frames_to_play) return saves;
        village.input(frames);
        scheduler.tick(1.0 / 60);
    }
    throw std::runtime_error(error);
}

void require_right_ending(const SavedGame& end) {
    const World& world = end.world;
    if (world.gold != 30 || world.bottles != 1 || !world.thief_is_free || world.gate != 1 ||
        !weft::Progresses::from_json(end.scripts)["hero"].is_done())
        throw std::runtime_error("the quest did not end as it should");
}

}  // namespace

int main() try {
    const std::vector<SavedGame> saves = play({}, Release::First, true);
    for (const std::string& line : saves.back().world.lines) std::cout << line << '\n';
    require_right_ending(saves.back());

    // The villagers never stop.
    const std::size_t checked =
        weft::check_saves<Village>(World(), {.most_frames = frames_to_play, .endless = true});
    std::cout << '\n' << checked << " saves play as the unsaved game does.\n";

    for (const SavedGame& save : saves) require_right_ending(play(save, Release::Patched, false).back());
    std::cout << saves.size() << " saves of the first release load in the patched one.\n";
    return 0;
} catch (const std::exception& error) {
    std::cerr << "quest: " << error.what() << '\n';
    return 1;
}
