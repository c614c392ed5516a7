#include "core/switching.hpp"

#include <emscripten/em_js.h>

// Gives the time in milliseconds. Node has no frames.
// clang-format off
EM_ASYNC_JS(double, weft_wait_for_frame, (), {
    return await new Promise(globalThis.requestAnimationFrame ?? ((resume) => setTimeout(() => resume(performance.now()), 16)));
});
// clang-format on

namespace weft {

double next_animation_frame() {
    const detail::ThreadState& thread = detail::this_thread();
    if (thread.running != nullptr || thread.callback != nullptr || thread.generator != nullptr)
        throw UsageError(
            "weft: next_animation_frame() was called in a coroutine or a frame. Wait with yield_ instead.");
    detail::require_switching("next_animation_frame() was called");
    static std::optional<double> last;
    const double now = weft_wait_for_frame();
    return std::max(now - std::exchange(last, now).value_or(now), 0.0) / 1000;
}

}  // namespace weft
