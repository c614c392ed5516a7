#pragma once

#include <weft/owner.hpp>
#include <weft/save/progress.hpp>

namespace weft {

/// Options for `check_saves()`.
struct SaveCheckOptions {
    /// The `dt` of each frame in turn, over and over.
    std::vector<double> dts{1.0 / 60};
    /// A script that is not done by then fails the check, unless it is `endless`. The time taken grows with
    /// the square of this.
    std::size_t most_frames = 2000;
    /// Runs before the scripts start and before each frame, with the number of frames that have passed. It
    /// may set time scales, or pause the owner of a single script. It must do the same for the same number.
    std::function<void(std::size_t frames, Scheduler&, Owner&)> before_frame{};
    /// Some script never ends, so the check is to stop at `most_frames`.
    bool endless = false;
    /// The game saves `Scheduler::clocks()`, and sets them when it loads.
    bool saves_clocks = false;
    /// A save of an older build to begin from: the text of a Progresses, or of a single script's Progress.
    /// The world is then the one that was saved with it, and frames count from there.
    std::string from{};
    /// Runs before the scripts start, each time, for the calls of `rename()`, `forget()` and `added()`. A
    /// single script has the name "".
    std::function<void(Progresses&)> patch{};
};

/// What a game saves by itself, in a form that `check_saves()` can copy and compare.
template <class World>
concept CheckedWorld = std::copy_constructible<World> && std::equality_comparable<World>;

namespace detail::save {

// A game and its world, of any types.
struct CheckedGame {
    struct Started {
        std::shared_ptr<void> game;
        std::function<void(std::size_t)> input;
        std::function<void()> store;
    };

    std::function<std::shared_ptr<void>(const void*)> copy;
    std::function<bool(const void*, const void*)> equal;
    std::function<Started(void* world, Scheduler&, Owner&, Progresses&)> start;
    bool is_one_script;
};

std::size_t check_saves(const void* world, const CheckedGame& game, const SaveCheckOptions& options);

template <class World>
std::size_t check_world(const World& world, const auto& start, const SaveCheckOptions& options,
                        bool is_one_script) {
    const CheckedGame game{
        [](const void* from) { return std::shared_ptr<World>(new World(*static_cast<const World*>(from))); },
        [](const void* a, const void* b) {
            return *static_cast<const World*>(a) == *static_cast<const World*>(b);
        },
        [&start](void* in, Scheduler& scheduler, Owner& owner, Progresses& saves) {
            return start(*static_cast<World*>(in), scheduler, owner, saves);
        },
        is_one_script,
    };
    return check_saves(&world, game, options);
}

}  // namespace detail::save

/// A test for a script of your own. It plays `script(world)` once. Then, for each frame, it loads that
/// frame's save into a new scheduler, with a copy of that frame's world, and requires every later frame's
/// world to be equal to the first run's.
///
/// Gives the number of saves that it has checked. Throws SaveError, which names the frame, the step and the
/// cause, for a difference, a refusal, a step that is passed over, and a script that does not end. It passes
/// on the script's own errors.
template <CheckedWorld World, std::invocable<World&> Script>
std::size_t check_saves(const World& world, Script script, const SaveCheckOptions& options = {}) {
    const auto start = [&script](World& in, Scheduler& /*scheduler*/, Owner& owner, Progresses& saves) {
        owner.start_coroutine(
            [&script, &in, &progress = saves[""]] { progress.run([&] { std::invoke(script, in); }); });
        return detail::save::CheckedGame::Started();
    };
    return detail::save::check_world(world, start, options, true);
}

/// The same for a whole game: `check_saves<Village>(World())`.
///
/// `Game(world, scheduler, progresses)` starts its scripts, each with its own `progresses[name]`, as it does
/// when a player loads. Its members are all that is not saved, such as events and locks. It may have:
/// - `input(frames)`, which is called before each frame. Saves are tried both before and after it;
/// - `store()`, which is called before a world is copied or compared, to put the items of a channel in it,
/// say.
template <class Game, CheckedWorld World>
requires std::constructible_from<Game, World&, Scheduler&, Progresses&> std::size_t check_saves(
    const World& world, const SaveCheckOptions& options = {}) {
    const auto start = [](World& in, Scheduler& scheduler, Owner& /*owner*/, Progresses& saves) {
        const auto game = std::make_shared<Game>(in, scheduler, saves);
        detail::save::CheckedGame::Started started{game, {}, {}};
        if constexpr (requires { game->input(std::size_t()); })
            started.input = [made = game.get()](std::size_t frames) { made->input(frames); };
        if constexpr (requires { game->store(); }) started.store = [made = game.get()] { made->store(); };
        return started;
    };
    return detail::save::check_world(world, start, options, false);
}

}  // namespace weft
