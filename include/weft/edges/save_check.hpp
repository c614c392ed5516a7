#pragma once

#include <weft/edges/progress.hpp>
#include <weft/vocabulary/owner.hpp>

namespace weft {

/// Options for `check_saves()`.
struct SaveCheckOptions {
    /// The `dt` of each frame in turn, over and over.
    std::vector<double> dts{1.0 / 60};
    /// A script that is not done by then is checked up to there. The time taken grows with the square of
    /// this.
    std::size_t most_frames = 2000;
    /// Runs before the script starts and before each frame, with the number of frames that have passed. It
    /// may set time scales or pause the owner; it must do the same for the same number.
    std::function<void(std::size_t frames, Scheduler&, Owner&)> before_frame{};
};

namespace detail::save {

// A world of any type.
struct WorldOps {
    std::function<std::shared_ptr<void>(const void*)> copy;
    std::function<bool(const void*, const void*)> equal;
    std::function<void(void*)> script;
};

std::size_t check_saves(const void* world, const WorldOps& ops, const SaveCheckOptions& options);

}  // namespace detail::save

/// A test for a script of your own. It plays `script(world)` once. Then, for each frame, it loads that
/// frame's save into a new scheduler, with a copy of that frame's world, and requires every later frame's
/// world to be equal to the first run's. World stands for what your game saves by itself.
///
/// Gives the number of saves that it has checked. Throws SaveError, which names the frame and the step, at
/// the first difference, and passes on the script's own errors.
template <class World, std::invocable<World&> Script>
requires std::copy_constructible<World> && std::equality_comparable<World> std::size_t check_saves(
    const World& world, Script script, const SaveCheckOptions& options = {}) {
    const detail::save::WorldOps ops{
        [](const void* from) { return std::shared_ptr<World>(new World(*static_cast<const World*>(from))); },
        [](const void* a, const void* b) {
            return *static_cast<const World*>(a) == *static_cast<const World*>(b);
        },
        [&script](void* in) { std::invoke(script, *static_cast<World*>(in)); },
    };
    return detail::save::check_saves(&world, ops, options);
}

}  // namespace weft
