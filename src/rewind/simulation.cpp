#include "rewind/world.hpp"

#include <ostream>

namespace weft {

using namespace detail::rewind;
using detail::FunctionRef;

SimulationBase::SimulationBase(const std::filesystem::path& library, const Types& types,
                               SimulationOptions options)
    : world_(std::make_unique<World>(library, types, std::move(options))) {}
SimulationBase::SimulationBase(SimulationBase&& other) noexcept = default;
SimulationBase& SimulationBase::operator=(SimulationBase&& other) noexcept = default;
SimulationBase::~SimulationBase() = default;

World& SimulationBase::world() const {
    if (world_ == nullptr) throw UsageError("weft: a Simulation was used after it had been moved from.");
    world_->check_thread();
    return *world_;
}

std::uint64_t SimulationBase::frame() const { return world().position.frame; }
void SimulationBase::save(Checkpoint& checkpoint) const { world().save(checkpoint); }
void SimulationBase::restore(const Checkpoint& checkpoint) { world().restore(checkpoint); }
void SimulationBase::dump(std::ostream& out) const { out << world().dump(); }
void SimulationBase::step_with(const void* input, double dt) { world().step(input, dt); }
void SimulationBase::view_into(void* view) const { world().view(view); }
void SimulationBase::confirm_up_to(std::uint64_t frame, FunctionRef<void(const void*)> on_effect) {
    world().confirm(frame, on_effect);
}

namespace {

// Null if they are the same.
const char* difference_in_output(std::span<const std::byte> first, std::span<const std::byte> second,
                                 Same same_effect) {
    // Both end with the end of the frame.
    while (!first.empty()) {
        const auto [one, ones_bytes] = Record::take(first);
        const auto [other, others_bytes] = Record::take(second);
        if (one.kind == Record::Kind::Error || other.kind == Record::Kind::Error) {
            if (one.kind != other.kind || !std::ranges::equal(ones_bytes, others_bytes))
                return "errors differ";
        } else if (one.kind != other.kind || (one.kind == Record::Kind::Effect &&
                                              !same_effect(ones_bytes.data(), others_bytes.data()))) {
            return "effects differ";
        }
    }
    return nullptr;
}

}  // namespace

void SimulationBase::check(const void* inputs, std::size_t count, double dt, FunctionRef<Bytes()> view,
                           Same same_view, Same same_effect) {
    World& checked = world();
    const auto play = [&](std::size_t index) {
        checked.position.pending.clear();
        checked.step(static_cast<const std::byte*>(inputs) + index % count * checked.types.input.size, dt);
    };
    Checkpoint start;
    checked.save(start);
    try {
        std::vector<std::pair<Bytes, Bytes>> straight;
        for (std::size_t index = 0; index != count; ++index) {
            play(index);
            straight.emplace_back(view(), checked.position.pending);
        }
        checked.restore(start);

        Checkpoint before;
        for (std::size_t index = 0; index != count; ++index) {
            checked.save(before);
            for (std::size_t wrong = 0; wrong <= index % 8; ++wrong) play(index * 7 + wrong * 3 + 1);
            checked.restore(before);
            play(index);
            const auto& [its_view, its_output] = straight[index];
            const char* difference =
                same_view(view().data(), its_view.data())
                    ? difference_in_output(checked.position.pending, its_output, same_effect)
                    : "view differs";
            if (difference == nullptr) continue;
            throw RewindError(
                "weft: frame " + std::to_string(frame()) + " plays differently after a rewind: its " +
                    difference +
                    ". Look for a variable that is never set, and a pointer to the host's memory.",
                frame());
        }
    } catch (...) {
        checked.restore(start);
        throw;
    }
    checked.restore(start);
}

}  // namespace weft
