#include "rewind/world.hpp"

#include <ostream>

namespace weft {

using namespace detail::rewind;

SimulationBase::SimulationBase(const std::filesystem::path& library, const HostTypes& types,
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
void SimulationBase::jump_to(const Checkpoint& checkpoint) { world().jump_to(checkpoint); }
std::uint64_t SimulationBase::checksum() const { return world().checksum(); }
void SimulationBase::confirm_up_to(std::uint64_t frame, OnEffect on_effect) {
    world().outbox.confirm(world_->position, frame, on_effect);
}
void SimulationBase::predict_with(OnEffect on_effect, OnEffect on_cancelled) {
    world().outbox.predict(world_->position, on_effect, on_cancelled);
}

}  // namespace weft
