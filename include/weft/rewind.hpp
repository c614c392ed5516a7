#pragma once

// For the host of a simulation that can be rewound. The simulation includes <weft/simulation.hpp>.

#include <weft/detail/crossing.hpp>
#include <weft/errors.hpp>
#include <weft/time.hpp>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

namespace weft {

template <class Input, class Effect, class View>
class Simulation;

/// Options for a Simulation.
struct SimulationOptions {
    /// Gets each error of a script or of `apply()`, when its frame is confirmed. The exception stays in the
    /// simulation, so the report has an Error with the same message. If this is empty, they go to stderr.
    std::function<void(const ErrorReport&)> on_error{};
    /// What the host has read for the game, such as its levels. It is copied once, and handed to
    /// `Game(scheduler, data)`. That copy lasts as long as the simulation, and is in no checkpoint.
    std::span<const std::byte> data{};
};

/// What `check_rewinds()` throws.
class RewindError : public Error {
public:
    /// For a difference in frame `number`.
    RewindError(const std::string& message, std::uint64_t number) : Error(message), frame(number) {}

    std::uint64_t frame;  ///< The first that played differently.
};

namespace detail::rewind {

class World;
using Bytes = std::vector<std::byte>;
using Same = bool (*)(const void*, const void*);

using OnEffect = FunctionRef<void(const void*)>;

// Where a simulation is, as its host keeps track.
struct Position {
    std::uint64_t frame = 0;
    std::uint64_t history = 0;  // a hash of every input so far
    Bytes pending;              // what is not yet confirmed: see Record
};

// What had been confirmed when a checkpoint was made.
struct Settled {
    std::uint64_t jumps = 0;
    std::uint64_t frames = 0;  // their count, which is the number of the first unconfirmed frame
};

// Their padding has been cleared, where the compiler can tell it.
template <class T>
bool is_same_value(const void* one, const void* other) {
    if (std::memcmp(one, other, sizeof(T)) == 0) return true;
    if constexpr (std::equality_comparable<T>) return load<T>(one) == load<T>(other);
    return false;
}

struct HostTypes : Types {
    Same same_effect;
    Same same_view;
    void (*make_view)(void* place);
};

template <class Effect, class F>
auto with_effect(F& function) {
    return [&function](const void* bytes) {
        const auto effect = load<Effect>(bytes);
        function(effect);
    };
}

}  // namespace detail::rewind

/// One moment of one Simulation. It holds addresses, so it is of use only while that lives: it is not a save.
class Checkpoint {
public:
    /// The simulation's `frame()` when this was saved.
    [[nodiscard]] std::uint64_t frame() const noexcept { return position_.frame; }
    /// How many bytes a save or a restore copies.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    friend class detail::rewind::World;

    std::uint64_t world_ = 0;
    detail::rewind::Settled settled_;
    detail::rewind::Position position_;
    // Both have room to spare.
    std::vector<detail::rewind::Range> parts_;
    detail::rewind::Bytes bytes_;
    std::size_t part_count_ = 0;
    std::size_t size_ = 0;
};

/// The part of a Simulation that does not depend on its types.
class SimulationBase {
public:
    /// How many steps it has taken: 0 at first.
    [[nodiscard]] std::uint64_t frame() const;

    /// Copies all that it is into `checkpoint`. This allocates only if that has never held as much.
    void save(Checkpoint& checkpoint) const;
    /// Puts it back as it was, earlier or later, and drops the effects since. Throws UsageError, and changes
    /// nothing, for a checkpoint that is empty, another simulation's, from before a confirmed frame, or from
    /// other inputs than those that were confirmed. Throws LimitError if there is no room for its stacks.
    void restore(const Checkpoint& checkpoint);
    /// Restores any checkpoint of its own, and begins a new history there: for save states, seeking and
    /// rematches. That frame is then final, and later ones give their effects again. Of the earlier
    /// checkpoints, `restore()` takes only this one.
    void jump_to(const Checkpoint& checkpoint);

    /// The game's `checksum()`, or else a hash of the view, for players to compare. Throws UsageError if the
    /// game has none, and its view points into the simulation.
    [[nodiscard]] std::uint64_t checksum() const;

    /// As `Scheduler::dump()`, for its scripts.
    void dump(std::ostream& out) const;

private:
    template <class, class, class>
    friend class Simulation;
    template <class Input, class Effect, class View>
    friend std::size_t check_rewinds(Simulation<Input, Effect, View>& simulation,
                                     std::span<const std::type_identity_t<Input>> inputs, Seconds dt);

    SimulationBase(const std::filesystem::path& library, const detail::rewind::HostTypes& types,
                   SimulationOptions options);
    SimulationBase(SimulationBase&& other) noexcept;
    SimulationBase& operator=(SimulationBase&& other) noexcept;
    ~SimulationBase();

    void step_with(const void* input, double dt);
    void view_into(void* view) const;
    void confirm_up_to(std::uint64_t frame, detail::rewind::OnEffect on_effect);
    void predict_with(detail::rewind::OnEffect on_effect, detail::rewind::OnEffect on_cancelled);
    void check(const void* inputs, std::size_t count, double dt);
    [[nodiscard]] detail::rewind::World& world() const;

    std::unique_ptr<detail::rewind::World> world_;
};

/// A private copy of a library with a `WEFT_SIMULATION` in it, and so a world of its own.
///
/// It belongs to the thread that made it, and throws UsageError on another. Its destructor stops its scripts,
/// destroys its object and its statics, and drops the effects that were not confirmed. Such errors go to
/// stderr.
template <class Input, class Effect, class View>
class Simulation : public SimulationBase {
public:
    /// Loads the file, and makes its game at frame 0. Throws UsageError if that is no simulation, if its
    /// types differ from these in name, size or alignment, or if it needs a shared library that would not
    /// rewind. Throws LimitError if there is no address space for it.
    explicit Simulation(const std::filesystem::path& library, SimulationOptions options = {})
        : SimulationBase(library,
                         {{detail::rewind::mark_of<Input>(), detail::rewind::mark_of<Effect>(),
                           detail::rewind::mark_of<View>()},
                          detail::rewind::is_same_value<Effect>,
                          detail::rewind::is_same_value<View>,
                          [](void* place) { ::new (place) View{}; }},
                         std::move(options)) {}

    /// Plays one frame: the game's `apply(input)`, and then a tick. A `dt` that a tick would refuse
    /// throws `std::invalid_argument`, and changes nothing.
    void step(const Input& input, Seconds dt) { step_with(WEFT_ADDRESS_OF(input), dt.count); }

    /// What the game's `view()` makes of a `View{}`. Spans in it are good until the simulation next changes.
    [[nodiscard]] View view() const {
        View made{};
        view_into(WEFT_ADDRESS_OF(made));
        return made;
    }

    /// Says that no frame up to `frame`, or up to the present if that is earlier, will be played again. Gives
    /// each of their effects and errors once, in order. If `on_effect` throws, the next call gives the rest.
    /// Throws UsageError for a `frame` that has wrapped round from below 0.
    template <std::invocable<const Effect&> F>
    void confirm(std::uint64_t frame, F&& on_effect) {
        confirm_up_to(frame, detail::rewind::with_effect<Effect>(on_effect));
    }

    /// Gives `on_effect` each effect of the frames played so far once, confirmed or not. When a frame is
    /// played again, an effect that it repeats is not given again, and one that it does not goes to
    /// `on_cancelled`. It takes nothing from `confirm()`. If a callback throws, the next call gives the rest.
    template <std::invocable<const Effect&> F, std::invocable<const Effect&> G>
    void predict(F&& on_effect, G&& on_cancelled) {
        predict_with(detail::rewind::with_effect<Effect>(on_effect),
                     detail::rewind::with_effect<Effect>(on_cancelled));
    }
};

/// A test for a simulation of your own. It plays `inputs` straight through. It then plays them again, and
/// before each frame plays 1 to 8 wrong ones and rewinds. Last, it plays them from frame 0 in two new copies,
/// at different addresses. It leaves the simulation as it found it.
///
/// Gives the number of frames that it has checked. Throws RewindError for the first whose effects, errors or
/// view differ. If the game has a `checksum()`, that is compared in place of the view.
template <class Input, class Effect, class View>
std::size_t check_rewinds(Simulation<Input, Effect, View>& simulation,
                          std::span<const std::type_identity_t<Input>> inputs, Seconds dt) {
    simulation.check(inputs.data(), inputs.size(), dt.count);
    return inputs.size();
}

/// The same at 60 frames a second.
template <class Input, class Effect, class View>
std::size_t check_rewinds(Simulation<Input, Effect, View>& simulation,
                          std::span<const std::type_identity_t<Input>> inputs) {
    return check_rewinds(simulation, inputs, 1.0 / 60);
}

}  // namespace weft
