#pragma once

// For the library of a simulation that can be rewound. Its host includes <weft/rewind.hpp>.

#include <weft/detail/crossing.hpp>
#include <weft/weft.hpp>

namespace weft {

namespace detail::rewind {

using TypeTag = decltype(&type_tag<void>);

// The user's class, with its type erased.
struct Game {
    Types types;
    TypeTag effect_type;
    SchedulerOptions (*options)();
    void* (*make)(Scheduler& scheduler);
    void (*destroy)(void* game);
    void (*apply)(void* game, const void* input);
    void (*view)(const void* game, void* view);
};

const Guest* guest_for(const Game& game) noexcept;
void emit(TypeTag type, const void* effect);

template <class T, class Input, class Effect, class View>
Game describe_game() noexcept {
    static_assert(
        requires(Scheduler & scheduler, T & game, const Input& input, View& view) {
            T(scheduler), game.apply(input), std::as_const(game).view(view);
        },
        "weft: a simulation needs a constructor from a Scheduler&, apply(const Input&) and view(View&) "
        "const.");
    static_assert(
        !requires(T & game) { game.scheduler_options(); } || requires { T::scheduler_options(); },
        "weft: a simulation's scheduler_options() must be static.");
    return {
        {mark_of<Input>(), mark_of<Effect>(), mark_of<View>()},
        &type_tag<Effect>,
        []() -> SchedulerOptions {
            if constexpr (requires { T::scheduler_options(); }) return T::scheduler_options();
            return {};
        },
        [](Scheduler& scheduler) -> void* { return new T(scheduler); },
        [](void* game) { delete static_cast<T*>(game); },
        [](void* game, const void* input) { static_cast<T*>(game)->apply(load<Input>(input)); },
        [](const void* game, void* view) { static_cast<const T*>(game)->view(*static_cast<View*>(view)); },
    };
}

}  // namespace detail::rewind

/// Tells the host of something that cannot be taken back, such as a sound. The host gets it when it confirms
/// this frame, and never if it rewinds to before it. Throws UsageError for another type than the simulation's
/// Effect, and in `view()` or the constructor of a global.
template <class Effect>
void emit(const Effect& effect) {
    detail::rewind::emit(&detail::type_tag<Effect>, WEFT_ADDRESS_OF(effect));
}

}  // namespace weft

/// Makes `Game` the simulation of this library. Write it once, outside any function.
///
/// `Game(scheduler)` starts the scripts, `apply(const Input&)` is called before each tick, and
/// `view(View&) const` fills in what the host shows. A `static SchedulerOptions scheduler_options()` is used
/// if there is one.
#define WEFT_SIMULATION(Game, Input, Effect, View)                                 \
    extern "C" WEFT_EXPORTED const void* weft_simulation() noexcept;               \
    extern "C" const void* weft_simulation() noexcept {                            \
        namespace weft_rewind = ::weft::detail::rewind;                            \
        return guest_for(weft_rewind::describe_game<Game, Input, Effect, View>()); \
    }                                                                              \
    static_assert(true)
