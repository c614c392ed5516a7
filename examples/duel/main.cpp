// A duel for two, at one keyboard or between two processes.

#include "rollback.hpp"
#include "window.hpp"

#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

namespace duel {
namespace {

constexpr const char* usage = "usage: duel [--host PORT | --join PORT] [--recording FILE [--headless]]";

// Each line is a number of frames, and what the two players hold: some of LRJBPF, or `-`. `<` holds the
// rewind key.
std::vector<Keys> read_recording(const std::string& path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read " + path);
    std::vector<Keys> frames;
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
        if (line.starts_with('#') || line.find_first_not_of(" \t\r") == line.npos) continue;
        unsigned count = 0;
        std::array<std::string, 2> held;
        const bool is_read = static_cast<bool>(std::istringstream(line) >> count >> held[0] >> held[1]);
        if (!is_read || count > 100'000 || (held[0] + held[1]).find_first_not_of("LRJBPF-<") != line.npos)
            throw std::runtime_error(path + " has a line that is not like `20 RP -`: " + line);
        Keys keys{{}, held[0] == "<"};
        for (std::size_t player = 0; player != 2; ++player) {
            for (std::size_t bit = 0; bit != 6; ++bit) {
                if (held[player].find("LRJBPF"[bit]) != line.npos)
                    keys.input.buttons[player] |= static_cast<std::uint8_t>(1U << bit);
            }
        }
        frames.insert(frames.end(), count, keys);
    }
    return frames;
}

// The keyboard, or a recording in its place.
struct Controls {
    // Returns false once the window has been closed.
    bool show(const View& view) { return window == nullptr || (live = window->show(view)).has_value(); }
    [[nodiscard]] std::optional<Keys> at(std::size_t frame) const {
        if (!recording) return live;
        return frame < recording->size() ? std::optional((*recording)[frame]) : std::nullopt;
    }

    std::unique_ptr<Window> window;
    std::optional<std::vector<Keys>> recording;
    std::optional<Keys> live;
};

void print_end(const Match& match) {
    std::cout << "frame " << match.confirmed() << ", checksum " << std::hex << match.checksum() << std::dec
              << '\n';
}

void play_at_one_keyboard(Controls& controls) {
    constexpr std::uint64_t most_frames_back = 300;
    Match match(most_frames_back);
    for (std::size_t shown = 0; controls.show(match.view()) && controls.at(shown); ++shown) {
        const Keys keys = *controls.at(shown);
        if (keys.rewinds && match.frame() > match.confirmed()) match.go_back_to(match.frame() - 1);
        if (!keys.rewinds) match.step(keys.input);
        if (match.frame() >= most_frames_back) match.confirm(match.frame() + 1 - most_frames_back);
    }
    match.confirm(match.frame());
    print_end(match);
}

void play_over_line(Controls& controls, std::uint16_t port, bool is_host) {
    BadLine line(port, is_host);
    if (is_host) std::cout << "listening on port " << line.port() << std::endl;
    Match match(Rollback::most_guesses);
    Rollback rollback(match, line, is_host);
    const unsigned patience = controls.window != nullptr ? 600 : 10'000;
    // It goes on talking for a while after the end, since its last answers may be lost.
    for (int farewells = 0; farewells < 60 && controls.show(match.view());) {
        rollback.talk();
        if (const std::optional<Keys> keys = controls.at(match.frame())) {
            if (rollback.can_play()) rollback.play(keys->input.buttons[is_host ? 0 : 1]);
        } else if (rollback.is_settled()) {
            ++farewells;
        }
        if (match.confirmed() != 0 && rollback.frames_of_silence > patience)
            throw std::runtime_error("the other player has gone");
        if (controls.window == nullptr) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::cerr << rollback.rewinds << " rewinds\n";
    print_end(match);
}

void run(std::span<char*> arguments) {
    Controls controls;
    std::optional<std::uint16_t> port;
    bool is_host = false;
    bool is_headless = false;
    for (auto at = arguments.begin(); at != arguments.end(); ++at) {
        const std::string_view option = *at;
        const bool has_value = at + 1 != arguments.end();
        if (option == "--headless") {
            is_headless = true;
        } else if (option == "--recording" && has_value) {
            controls.recording = read_recording(*++at);
        } else if ((option == "--host" || option == "--join") && has_value &&
                   std::istringstream(*++at) >> port.emplace()) {
            is_host = option == "--host";
        } else {
            throw std::runtime_error(usage);
        }
    }
    if (is_headless && !controls.recording) throw std::runtime_error(usage);
    if (!is_headless) controls.window = Window::open();
    port ? play_over_line(controls, *port, is_host) : play_at_one_keyboard(controls);
}

}  // namespace
}  // namespace duel

int main(int count, char** arguments) {
    try {
        duel::run({arguments + 1, arguments + count});
    } catch (const std::exception& error) {
        std::cerr << "duel: " << error.what() << '\n';
        return 1;
    }
}
