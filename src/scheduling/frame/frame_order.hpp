#pragma once

// The order of a frame, for real frames and virtual ones.

#include "scheduling/frame/timeline.hpp"

#include <list>

namespace weft::detail {

// How the engine runs its frames, and how far it has come in this one.
struct EngineFrame {
    struct AddedPhase {
        std::string name;
        Phase follows;  // the built-in phase after which the engine last ran it
    };
    static constexpr std::uint32_t built_in_phases = 4;

    std::uint32_t next_pass_number() noexcept { return ++passes; }

    bool is_open = false;
    Phase last_built_in = Phase::EndOfFrame;  // which also stands for the start of a frame
    std::uint32_t passes = 0;
    double time_scale = 1;
    Author time_scale_by{};
    double own_fixed_step = 0;  // the length of the last, if the engine decides them
    std::list<AddedPhase> added_phases;
};

template <class T>
concept PassRunner = requires(T& runner, Phase phase) {
    runner.run_pass(phase);
    // Whether fixed steps matter to anything but the timeline's waiters.
    { runner.needs_fixed_steps() } -> std::same_as<bool>;
};

// Runs the fixed steps that are due. However long the frame, steps that nobody sees take no time.
WEFT_ALWAYS_INLINE inline void run_fixed_steps(Timeline& timeline, PassRunner auto& runner) {
    while (timeline.begin_fixed_step()) {
        runner.run_pass(Phase::FixedUpdate);
        if (!timeline.clocks.step_is_due()) return timeline.clocks.end_step();
        if (!timeline.has_waiters_for(Phase::FixedUpdate) && !runner.needs_fixed_steps())
            timeline.clocks.drop_steps(0);
    }
}

// Runs what follows a pass of `last` in a frame, or all of the frame if that is EndOfFrame.
WEFT_ALWAYS_INLINE inline void run_rest_of_frame(Timeline& timeline, PassRunner auto& runner, Phase last) {
    const bool before_update = last == Phase::EndOfFrame || last == Phase::FixedUpdate;
    if (before_update) run_fixed_steps(timeline, runner);
    if (before_update) runner.run_pass(Phase::Update);
    if (last != Phase::LateUpdate) runner.run_pass(Phase::LateUpdate);
    runner.run_pass(Phase::EndOfFrame);
}

}  // namespace weft::detail
