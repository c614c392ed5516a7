#pragma once

#include "world.hpp"

#include <array>
#include <memory>

namespace arena {

struct Menu {
    enum Item { Resume, Restart, Quit };
    static constexpr std::array labels{"RESUME", "RESTART", "QUIT"};

    bool open = false;
    std::size_t selected = Resume;
    double slide = 0;   // from 0, out of sight, to 1
    double cursor = 0;  // glides after `selected`
    double pulse = 0;
};

// The whole simulation: rounds, and the pause menu above them. It knows nothing of SDL.
class Game {
public:
    explicit Game(std::uint64_t seed);

    void step(const Input& input, double dt);
    // Takes the place of the round under way. If the text is not a save, it throws, and that round goes on.
    void load(const std::string& text);

    [[nodiscard]] const World& world() const { return *world_; }
    [[nodiscard]] const Menu& menu() const { return menu_; }
    [[nodiscard]] const weft::Scheduler& scheduler() const { return scheduler_; }
    [[nodiscard]] weft::Scheduler& scheduler() { return scheduler_; }
    [[nodiscard]] std::uint64_t round() const { return round_; }
    [[nodiscard]] bool has_quit() const { return quit_; }

private:
    void begin_round();
    void run_menu();
    std::size_t choose();

    std::uint64_t seed_, round_ = 0;
    Input input_;
    Menu menu_;
    bool restart_ = false, quit_ = false;
    std::exception_ptr error_;
    weft::Scheduler scheduler_;
    std::unique_ptr<World> world_;
    weft::Owner menu_owner_{scheduler_};
};

}  // namespace arena
