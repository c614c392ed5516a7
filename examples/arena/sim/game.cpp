#include "game.hpp"

namespace arena {

using weft::UnscaledTime;

Game::Game(std::uint64_t seed)
    : seed_(seed),
      scheduler_({.max_delta_time = 1.0 / 20,
                  .stack_size = std::size_t{64} * 1024,
                  .max_coroutines = 31'000,  // Linux before 6.13 can guard only about 32,000 stacks.
                  .on_error = [this](const weft::ErrorReport& report) { error_ = report.error; }}) {
    scheduler_.reserve(15'000);
    begin_round();
    menu_owner_.set_name("menu");
    menu_owner_.start_coroutine({.name = "menu"}, &Game::run_menu, this);
}

void Game::begin_round() {
    world_ = std::make_unique<World>(scheduler_, seed_ + (round_ << 32));
    world_->begin();
}

void Game::load(const std::string& text) {
    auto loaded = std::make_unique<World>(scheduler_, seed_);
    loaded->load(text);
    world_ = std::move(loaded);
    world_->begin();
    restart_ = false;
}

void Game::step(const Input& input, double dt) {
    if (std::exchange(restart_, false)) ++round_, begin_round();

    World& world = *world_;
    input_ = input;
    world.input = menu_.open ? Input{} : input;
    if (world.input.skip) world.cutscene.skip();
    if (world.input.confirm) world.confirmed.pulse();
    restart_ = world.input.confirm && world.outcome != Outcome::Undecided;

    world.dots.clear();
    world.ripples.clear();
    scheduler_.tick(dt);
    std::erase(world.enemies, nullptr);
    if (error_) std::rethrow_exception(error_);
}

// At time scale 0 the world stands still, while frames and unscaled time go on.
void Game::run_menu() {
    for (;;) {
        weft::yield_(weft::WaitUntil{[&] { return input_.pause; }});
        scheduler_.set_time_scale(0);
        menu_ = {.open = true};

        weft::Owner animations;
        animations.start_coroutine([&] {
            weft::tween<UnscaledTime>(menu_.slide, 1, 0.4, weft::easing::out_back);
            for (;;) weft::tween<UnscaledTime>(menu_.pulse, 1 - menu_.pulse, 0.5, weft::easing::in_out_sine);
        });
        const std::size_t choice = choose();
        animations.stop_all_coroutines();

        weft::tween<UnscaledTime>(menu_.slide, 0, 0.18, weft::easing::in_quad);
        menu_.open = false;
        scheduler_.set_time_scale(1);
        restart_ = choice == Menu::Restart;
        quit_ = choice == Menu::Quit;
    }
}

std::size_t Game::choose() {
    constexpr std::size_t count = Menu::labels.size();
    weft::Owner cursor;
    for (;;) {
        weft::yield_(
            weft::WaitUntil{[&] { return input_.pause || input_.confirm || input_.up || input_.down; }});
        if (input_.pause) return Menu::Resume;
        if (input_.confirm) return menu_.selected;
        menu_.selected = (menu_.selected + (input_.down ? 1 : count - 1)) % count;
        cursor.start_locked({.id = "glide", .replace = true}, [&] {
            weft::tween<UnscaledTime>(menu_.cursor, static_cast<double>(menu_.selected), 0.15,
                                      weft::easing::out_cubic);
        });
    }
}

}  // namespace arena
