#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "work/contender.hpp"

namespace bench {

using Figures = std::map<std::string, double>;

/// A frame with nothing due is so short that the call to step() would show in its time.
inline constexpr int idle_frames_per_step = 100;

/// One kind of work, set up for one contender at one size.
class Workload {
public:
    virtual ~Workload() = default;

    /// Runs before each step, untimed. Called only at Pace::Prepared and Pace::Once.
    virtual void prepare() {}
    /// The timed part: one frame, or one batch.
    virtual void step() = 0;
    /// What the global tally must be now, if the contender did all its work.
    [[nodiscard]] virtual Tally expected() const = 0;
    /// The units of work done so far. Times are reported per unit.
    [[nodiscard]] virtual std::uint64_t operations() const { return tally.count; }
    /// Results other than time.
    [[nodiscard]] virtual Figures figures() const { return {}; }
};

enum class Pace {
    Steady,    ///< Steps follow each other directly.
    Prepared,  ///< Each step needs prepare().
    Swept,     ///< As Steady, but the caches are swept before each step, and steps are few.
    Once,      ///< As Prepared, with no warm-up and one step to a repetition.
};

struct Work {
    std::string name;
    std::string title;
    std::vector<std::uint32_t> sizes;
    Pace pace = Pace::Steady;
};

struct Entry {
    Work work;
    std::string contender;
    std::function<std::unique_ptr<Workload>(std::uint32_t size)> make;
};
using Catalogue = std::vector<Entry>;

/// Adds `Type(size, args...)` as `contender`'s way of doing `work`.
template <class Type, class... Args>
void enter(Catalogue& catalogue, const std::string& contender, const Work& work, Args... args) {
    catalogue.push_back(
        {work, contender, [args...](std::uint32_t size) { return std::make_unique<Type>(size, args...); }});
}

/// The work that every contender does.
void enter_shared_work(Catalogue& catalogue, const Contender& contender);
/// The work that has no counterpart among the peers: owners and the stack pool.
void enter_weft_work(Catalogue& catalogue);
/// Stops.
void enter_weft_scenes(Catalogue& catalogue);
/// The waits that have no counterpart among the peers.
void enter_weft_waits(Catalogue& catalogue);
/// Each operation at two sizes.
void enter_weft_growth(Catalogue& catalogue);
/// Saved scripts.
void enter_weft_saves(Catalogue& catalogue);
/// Checkpoints of a simulation.
void enter_weft_rewinds(Catalogue& catalogue);
/// The inspector.
void enter_weft_inspector(Catalogue& catalogue);
/// Channels and mutexes.
void enter_weft_messages(Catalogue& catalogue);
void enter_fiber_messages(Catalogue& catalogue);

}  // namespace bench
