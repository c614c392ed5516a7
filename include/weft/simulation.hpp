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
    bool takes_data;
    void* (*make)(Scheduler& scheduler, std::span<const std::byte> data);
    void (*destroy)(void* game);
    void (*apply)(void* game, const void* input);
    void (*view)(const void* game, void* view);
    std::uint64_t (*checksum)(const void* game);  // or null
};

const Guest* guest_for(const Game& game) noexcept;
void emit(TypeTag type, const void* effect);
// The sum of every step's dt.
double seconds_played() noexcept;

template <class T>
concept TakesData = requires(Scheduler& scheduler, std::span<const std::byte> data) {
    T(scheduler, data);
};

template <class T, class Input, class Effect, class View>
Game describe_game() noexcept {
    static_assert((TakesData<T> || requires(Scheduler & scheduler) { T(scheduler); }) &&
                      requires(T & game, const Input& input, View& view) {
                          game.apply(input), std::as_const(game).view(view);
                      },
                  "weft: a simulation needs a constructor from a Scheduler&, apply(const Input&) and "
                  "view(View&) const.");
    static_assert(
        !requires(T & game) { game.scheduler_options(); } || requires { T::scheduler_options(); },
        "weft: a simulation's scheduler_options() must be static.");
    std::uint64_t (*checksum)(const void*) = nullptr;
    if constexpr (requires(T & game) { game.checksum(); }) {
        static_assert(
            requires(const T& game) { std::uint64_t{game.checksum()}; },
            "weft: a simulation's checksum() must be const, and give a std::uint64_t.");
        checksum = [](const void* game) -> std::uint64_t { return static_cast<const T*>(game)->checksum(); };
    }
    return {
        {mark_of<Input>(), mark_of<Effect>(), mark_of<View>()},
        &type_tag<Effect>,
        []() -> SchedulerOptions {
            if constexpr (requires { T::scheduler_options(); }) return T::scheduler_options();
            return {};
        },
        TakesData<T>,
        [](Scheduler& scheduler, [[maybe_unused]] std::span<const std::byte> data) -> void* {
            if constexpr (TakesData<T>) {
                return new T(scheduler, data);
            } else {
                return new T(scheduler);
            }
        },
        [](void* game) { delete static_cast<T*>(game); },
        [](void* game, const void* input) { static_cast<T*>(game)->apply(load<Input>(input)); },
        [](const void* game, void* view) { static_cast<const T*>(game)->view(*static_cast<View*>(view)); },
        checksum,
    };
}

}  // namespace detail::rewind

/// Tells the host of something that it shows or plays, such as a sound. It gets that from `confirm()` once
/// this frame is final, and from `predict()` at once. Throws UsageError for another type than the
/// simulation's Effect, for one that points into what rewinds, and in `view()` or the constructor of a
/// global.
template <class Effect>
void emit(const Effect& effect) {
    detail::rewind::emit(&detail::type_tag<Effect>, WEFT_ADDRESS_OF(effect));
}

}  // namespace weft

/// Makes `Game` the simulation of this library. Write it once, outside any function.
///
/// `Game(scheduler)` starts the scripts, `apply(const Input&)` is called before each tick, and
/// `view(View&) const` fills in what the host shows. These are used if it has them:
/// - `Game(scheduler, std::span<const std::byte> data)`, which gets `SimulationOptions::data`;
/// - `std::uint64_t checksum() const`, of all that two players must agree on;
/// - `static SchedulerOptions scheduler_options()`.
#define WEFT_SIMULATION(Game, Input, Effect, View)                                 \
    extern "C" WEFT_EXPORTED const void* weft_simulation() noexcept;               \
    extern "C" const void* weft_simulation() noexcept {                            \
        namespace weft_rewind = ::weft::detail::rewind;                            \
        return guest_for(weft_rewind::describe_game<Game, Input, Effect, View>()); \
    }                                                                              \
    static_assert(true)
