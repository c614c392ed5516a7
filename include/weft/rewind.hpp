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

// Where a simulation is, as its host keeps track.
struct Position {
    std::uint64_t frame = 0;
    std::uint64_t history = 0;  // a hash of every input so far
    Bytes pending;              // what is not yet confirmed: see Record
};

template <class T>
bool is_same_value(const void* one, const void* other) {
    if (std::memcmp(one, other, sizeof(T)) == 0) return true;
    T first = load<T>(one);
    T second = load<T>(other);
    if constexpr (std::equality_comparable<T>) return first == second;
    WEFT_CLEAR_PADDING(first);
    WEFT_CLEAR_PADDING(second);
    return std::memcmp(static_cast<void*>(&first), &second, sizeof(T)) == 0;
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
    std::uint64_t unconfirmed_ = 0;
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
    /// other inputs than those that were confirmed.
    void restore(const Checkpoint& checkpoint);

    /// As `Scheduler::dump()`, for its scripts.
    void dump(std::ostream& out) const;

private:
    template <class, class, class>
    friend class Simulation;
    template <class Input, class Effect, class View>
    friend std::size_t check_rewinds(Simulation<Input, Effect, View>& simulation,
                                     std::span<const std::type_identity_t<Input>> inputs, Seconds dt);

    SimulationBase(const std::filesystem::path& library, const detail::rewind::Types& types,
                   SimulationOptions options);
    SimulationBase(SimulationBase&& other) noexcept;
    SimulationBase& operator=(SimulationBase&& other) noexcept;
    ~SimulationBase();

    void step_with(const void* input, double dt);
    void view_into(void* view) const;
    void confirm_up_to(std::uint64_t frame, detail::FunctionRef<void(const void*)> on_effect);
    void check(const void* inputs, std::size_t count, double dt,
               detail::FunctionRef<detail::rewind::Bytes()> view, detail::rewind::Same same_view,
               detail::rewind::Same same_effect);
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
    /// rewind.
    explicit Simulation(const std::filesystem::path& library, SimulationOptions options = {})
        : SimulationBase(library,
                         {detail::rewind::mark_of<Input>(), detail::rewind::mark_of<Effect>(),
                          detail::rewind::mark_of<View>()},
                         std::move(options)) {}

    /// Plays one frame: the game's `apply(input)`, and then a tick. A `dt` that is negative or not finite
    /// throws `std::invalid_argument`, and changes nothing.
    void step(const Input& input, Seconds dt) { step_with(WEFT_ADDRESS_OF(input), dt.count); }

    /// What the game's `view()` makes of a `View{}`.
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
        confirm_up_to(frame, [&on_effect](const void* bytes) {
            const auto effect = detail::rewind::load<Effect>(bytes);
            on_effect(effect);
        });
    }
};

/// A test for a simulation of your own. It plays `inputs` straight through. It then plays them again, and
/// before each frame plays 1 to 8 wrong ones and rewinds. It leaves the simulation as it found it.
///
/// Gives the number of frames that it has checked. Throws RewindError for the first whose view, effects or
/// errors differ. A View or an Effect that has padding needs an `operator==`, except with g++.
template <class Input, class Effect, class View>
std::size_t check_rewinds(Simulation<Input, Effect, View>& simulation,
                          std::span<const std::type_identity_t<Input>> inputs, Seconds dt) {
    namespace rewind = detail::rewind;
    const auto view = [&simulation] {
        const auto bytes = std::bit_cast<std::array<std::byte, sizeof(View)>>(simulation.view());
        return rewind::Bytes(bytes.begin(), bytes.end());
    };
    simulation.check(inputs.data(), inputs.size(), dt.count, view, rewind::is_same_value<View>,
                     rewind::is_same_value<Effect>);
    return inputs.size();
}

/// The same at 60 frames a second.
template <class Input, class Effect, class View>
std::size_t check_rewinds(Simulation<Input, Effect, View>& simulation,
                          std::span<const std::type_identity_t<Input>> inputs) {
    return check_rewinds(simulation, inputs, 1.0 / 60);
}

}  // namespace weft
