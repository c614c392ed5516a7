// A duel for two, at one keyboard or between two processes, with a third to watch.

#include "rollback.hpp"
#include "window.hpp"

#include <cfenv>
#include <clocale>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

namespace duel {
namespace {

constexpr const char* usage =
    "usage: duel [--host PORT [--spectator PORT] | --join PORT | --watch PORT] [--moves FILE] [--recording "
    "FILE] [--headless] [--round-down]";

std::vector<std::byte> read_bytes(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path.string());
    std::vector<std::byte> bytes;
    for (char letter = 0; file.get(letter);) bytes.push_back(static_cast<std::byte>(letter));
    return bytes;
}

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
    bool show(Match& match) {
        const std::span<const Spark> sparks = match.sparks();
        return window == nullptr || (live = window->show(match.view(), sparks)).has_value();
    }
    // For a game over a line. Throws if that has failed.
    void wait_for(const Peer& peer) const {
        if (peer.has_been_heard() && peer.frames_of_silence > (window != nullptr ? 600U : 10'000U))
            throw std::runtime_error("the other side has gone");
        if (window == nullptr) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    [[nodiscard]] std::optional<Keys> at(std::size_t frame) const {
        if (!recording) return live;
        return frame < recording->size() ? std::optional((*recording)[frame]) : std::nullopt;
    }

    std::unique_ptr<Window> window;
    std::optional<std::vector<Keys>> recording;
    std::optional<Keys> live;
};

void print_end(const Match& match) {
    std::cout << "frame " << match.confirmed() << ", checksum " << std::hex
              << match.checksum(match.confirmed()) << std::dec << '\n';
}

void play_at_one_keyboard(Controls& controls, std::span<const std::byte> moves) {
    constexpr std::uint64_t most_frames_back = 300;
    Match match(moves, most_frames_back);
    for (std::size_t shown = 0; controls.show(match) && controls.at(shown); ++shown) {
        const Keys keys = *controls.at(shown);
        if (keys.rewinds && match.frame() > match.confirmed()) match.go_back_to(match.frame() - 1);
        if (!keys.rewinds) match.step(keys.input);
        if (match.frame() >= most_frames_back) match.confirm(match.frame() + 1 - most_frames_back);
    }
    match.confirm(match.frame());
    print_end(match);
}

void require_agreement(const Peer& peer) {
    if (const std::optional<std::size_t> frame = peer.first_difference())
        throw std::runtime_error("the two sides differ from frame " + std::to_string(*frame));
}

// Each side goes on talking for so many frames after the end, since its last answers may be lost.
constexpr int farewells = 60;

void play_over_line(Controls& controls, std::span<const std::byte> moves, Peer& other, std::size_t player,
                    Peer* spectator) {
    Match match(moves, Rollback::most_guesses);
    Rollback rollback(match, other, player);
    for (int left = farewells; left != 0 && controls.show(match); controls.wait_for(other)) {
        rollback.talk();
        if (spectator != nullptr) {
            std::vector<Input>& sent = spectator->inputs.own;
            for (const Input& input : rollback.confirmed().subspan(sent.size())) sent.push_back(input);
            spectator->listen();
            spectator->answer(match);
        }
        const std::optional<Keys> keys = controls.at(match.frame());
        const bool is_watched = spectator != nullptr && spectator->has_been_heard() &&
                                !spectator->is_settled() && !spectator->first_difference() &&
                                spectator->frames_of_silence < 600;
        const bool has_ended = !keys && match.confirmed() == match.frame() && other.is_settled();
        if (has_ended) other.frames_of_silence = 0;
        if (other.first_difference() || (has_ended && !is_watched)) {
            --left;
        } else if (keys && rollback.can_play()) {
            rollback.play(keys->input);
        }
    }
    require_agreement(other);
    std::cerr << rollback.rewinds << " rewinds, " << match.shown << " hits shown, " << match.taken_back
              << " taken back\n";
    print_end(match);
}

// A spectator may come at any time. It gets every input from the first, and plays them as fast as they
// arrive.
void watch(Controls& controls, std::span<const std::byte> moves, Peer& host) {
    Match match(moves, 0);
    const unsigned patience = controls.window != nullptr ? 600 : 2000;
    while ((!host.has_been_heard() || host.frames_of_silence < patience) && controls.show(match)) {
        host.listen();
        while (match.frame() != host.inputs.theirs.size()) {
            match.step(host.inputs.theirs[match.frame()]);
            match.confirm(match.frame());
        }
        host.answer(match);
        require_agreement(host);
        controls.wait_for(host);
    }
    print_end(match);
}

void run(std::span<char*> arguments) {
    std::setlocale(LC_ALL, "");
    Controls controls;
    std::map<std::string_view, std::uint16_t> ports;
    std::filesystem::path moves_file =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("moves.txt");
    bool is_headless = false;
    for (auto at = arguments.begin(); at != arguments.end(); ++at) {
        const std::string_view option = *at;
        const bool has_value = at + 1 != arguments.end();
        const bool takes_port =
            option == "--host" || option == "--join" || option == "--watch" || option == "--spectator";
        if (option == "--headless") {
            is_headless = true;
        } else if (option == "--round-down") {  // As a sound or graphics library might leave it.
            std::fesetround(FE_DOWNWARD);
        } else if (option == "--recording" && has_value) {
            controls.recording = read_recording(*++at);
        } else if (option == "--moves" && has_value) {
            moves_file = *++at;
        } else if (!takes_port || !has_value || !(std::istringstream(*++at) >> ports[option])) {
            throw std::runtime_error(usage);
        }
    }
    const bool is_host = ports.contains("--host");
    if ((is_headless && !controls.recording && !ports.contains("--watch")) ||
        (ports.contains("--spectator") && !is_host) || ports.size() - ports.count("--spectator") > 1)
        throw std::runtime_error(usage);
    const std::vector<std::byte> moves = read_bytes(moves_file);
    if (!is_headless) controls.window = Window::open();
    if (ports.empty()) return play_at_one_keyboard(controls, moves);

    Peer other(is_host ? ports["--host"] : ports.begin()->second, is_host);
    if (ports.contains("--watch")) return watch(controls, moves, other);
    std::optional<Peer> spectator;
    if (is_host) std::cout << "listening on port " << other.line.port() << std::endl;
    if (ports.contains("--spectator"))
        std::cout << "a spectator may use port " << spectator.emplace(ports["--spectator"], true).line.port()
                  << std::endl;
    play_over_line(controls, moves, other, is_host ? 0 : 1, spectator ? &*spectator : nullptr);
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
