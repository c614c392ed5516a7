#include "core/switching.hpp"

#include <emscripten/em_js.h>

// Gives the time in milliseconds. Node has no frames.
// clang-format off
EM_ASYNC_JS(double, weft_wait_for_frame, (), {
    return await new Promise(globalThis.requestAnimationFrame ?? ((resume) => setTimeout(() => resume(performance.now()), 16)));
});
// clang-format on

namespace weft {
namespace {

// Control would go back to the browser in mid-frame, and its callbacks would seem to be a part of the script.
void refuse_in_frame(const std::string& function) {
    const detail::ThreadState& thread = detail::this_thread();
    if (thread.running != nullptr || thread.callback != nullptr || thread.generator != nullptr)
        throw UsageError("weft: " + function +
                         "() was called in a coroutine or a frame. Wait with yield_ instead.");
}

}  // namespace

// The linker sends the game's calls here.
extern "C" void __real_emscripten_sleep(unsigned milliseconds);
extern "C" void __wrap_emscripten_sleep(unsigned milliseconds) {
    refuse_in_frame("emscripten_sleep");
    __real_emscripten_sleep(milliseconds);
}

double next_animation_frame() {
    refuse_in_frame("next_animation_frame");
    detail::require_switching("next_animation_frame() was called");
    static std::optional<double> last;
    const double now = weft_wait_for_frame();
    return std::max(now - std::exchange(last, now).value_or(now), 0.0) / 1000;
}

}  // namespace weft
