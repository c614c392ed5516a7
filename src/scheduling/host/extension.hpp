#pragma once

#include <weft/scheduling/phase.hpp>

namespace weft::detail {

// What a layer above keeps in a scheduler, such as its behaviours. See Core::extension().
class Extension {
public:
    Extension() = default;
    Extension(const Extension&) = delete;
    Extension& operator=(const Extension&) = delete;
    virtual ~Extension() = default;

    virtual void run_callbacks(Phase /*phase*/) noexcept {}
    // If none does, and nobody waits for one, fixed steps are passed over.
    [[nodiscard]] virtual bool needs_fixed_steps() const noexcept { return false; }
    // The scheduler is being destroyed, and its coroutines have been stopped. It may be called twice.
    virtual void shut_down() noexcept {}
};

}  // namespace weft::detail
