#include "autopilot.hpp"
#include "observer.hpp"
#include "save_file.hpp"
#include "screen/window.hpp"

#include <charconv>
#include <iostream>

namespace arena {
namespace {

constexpr const char* usage = R"(usage: arena [options]
  --seed N           the same seed gives the same enemies (default 1)
  --autoplay         watch a scripted player lose a round and then win one
  --headless         the same with no window, at full speed; prints a state hash and counts
  --frames N         stop after N frames
  --until TEXT       with --headless, stop once a script's position has this text in it
  --screenshot FILE  save the last frame as a BMP
  --inspector        put the inspector in the screenshot
  --file FILE        the saved game (default arena-save.json)
  --load             load it at the start
  --save             save it at the end

WASD or the arrows move, Space fires at the nearest enemy, Shift dashes through anything, Q stuns, E lays ice.
Enter moves dialogue on, Tab skips a cutscene, Esc pauses. F5 saves, F9 loads, and F1 opens the inspector.
)";

struct Options {
    std::uint64_t seed = 1, frames = UINT64_MAX;
    bool autoplay = false, headless = false, help = false, inspector = false, load = false, save = false;
    std::string screenshot, until, file = "arena-save.json";
};

std::uint64_t parse_number(const std::string& option, const std::string& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && end == text.data() + text.size()) return number;
    throw std::invalid_argument(option + " needs a whole number that fits 64 unsigned bits, not '" + text +
                                "'");
}

Options parse(const std::vector<std::string>& words) {
    Options options;
    for (auto word = words.begin(); word != words.end(); ++word) {
        const std::string& option = *word;
        const auto value = [&] {
            if (++word == words.end()) throw std::invalid_argument(option + " needs a value");
            return *word;
        };
        if (option == "--seed") {
            options.seed = parse_number(option, value());
        } else if (option == "--frames") {
            options.frames = parse_number(option, value());
        } else if (option == "--screenshot") {
            options.screenshot = value();
        } else if (option == "--until") {
            options.until = value();
        } else if (option == "--file") {
            options.file = value();
        } else if (option == "--load") {
            options.load = true;
        } else if (option == "--save") {
            options.save = true;
        } else if (option == "--inspector") {
            options.inspector = true;
        } else if (option == "--autoplay") {
            options.autoplay = true;
        } else if (option == "--headless") {
            options.headless = true;
        } else if (option == "--help") {
            options.help = true;
        } else {
            throw std::invalid_argument("unknown option '" + option + "'; see --help");
        }
    }
    return options;
}

void load(Game& game, const std::string& file) {
    try {
        game.load(read_file(file));
    } catch (const std::exception& error) {
        throw std::runtime_error(file + " was not loaded: " + error.what());
    }
}

bool has_reached(const Game& game, const std::string& text) {
    const auto has_it = [&](const std::string& position) { return position.find(text) != position.npos; };
    return !text.empty() && std::ranges::any_of(game.world().positions(), has_it);
}

void run_headless(Game& game, const Options& options) {
    constexpr double dt = 1.0 / 60;
    Autopilot autopilot(game, options.load);
    Observer observer;
    while (!autopilot.is_done() && game.scheduler().frame() < options.frames &&
           !has_reached(game, options.until)) {
        const Input input = autopilot.next_input(dt);
        game.step(input, dt);
        observer.look(game, input);
    }
    observer.print(std::cout, game.world());
}

void run_in_window(Game& game, const Options& options) {
    Window window(game);
    Autopilot autopilot(game, options.load);
    while (!game.has_quit() && game.scheduler().frame() < options.frames) {
        const double dt = window.show(game);
        const std::optional<Input> keys = window.read_input();
        if (!keys) return;
        try {
            if (keys->save) replace_file(options.file, game.world().save());
            if (keys->load) load(game, options.file);
        } catch (const std::exception& error) {
            std::cerr << "arena: " << error.what() << '\n';
        }
        game.step(options.autoplay && !autopilot.is_done() ? autopilot.next_input(dt) : *keys, dt);
    }
}

void run(const Options& options) {
    Game game(options.seed);
    if (options.load) load(game, options.file);
    options.headless ? run_headless(game, options) : run_in_window(game, options);
    if (options.save) replace_file(options.file, game.world().save());
    if (!options.screenshot.empty()) save_screenshot(game, options.screenshot, options.inspector);
}

}  // namespace
}  // namespace arena

int main(int argc, char** argv) try {
    const arena::Options options = arena::parse({argv + 1, argv + argc});
    if (options.help) {
        std::cout << arena::usage;
    } else {
        arena::run(options);
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << "arena: " << error.what() << '\n';
    return 1;
}
