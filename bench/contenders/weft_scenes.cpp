// Stops with nothing to unwind: one by one, and of a whole level.
#include <algorithm>
#include <random>

#include "contenders/stage.hpp"
#include "harness/memory.hpp"

namespace bench {
namespace {

constexpr double hour = 3600;

void spin(Stage& /*stage*/) {
    for (;;) weft::yield_();
}
void doze(Stage& /*stage*/) { weft::yield_(hour); }
void listen(Stage& stage) { weft::yield_(stage.event); }
void glide(Stage& /*stage*/) {
    double x = 0;
    weft::tween(x, 1, hour);
}

template <Act script>
void enter_stop(Catalogue& catalogue, const char* name, const char* title) {
    enter_scene(
        catalogue, {name, title, {1'000}, Pace::Prepared},
        [](Stage& stage) {
            stage.start_each(script);
            stage.tick();
            std::shuffle(stage.handles.begin(), stage.handles.end(), std::mt19937(stage.count));
        },
        [](Stage& stage) {
            stage.count_ended([&] {
                for (const weft::Coroutine<>& each : stage.handles) each.stop();
                stage.tick();
            });
        });
}

// Three scripts to an owner.
template <Act... scripts>
void enter_unload(Catalogue& catalogue, const char* name, const char* title) {
    enter_scene(
        catalogue, {name, title, {15'000}, Pace::Once},
        [](Stage& stage) {
            constexpr std::array all{scripts...};
            for (std::uint32_t n = 0; n < stage.count; ++n) {
                weft::Owner& owner = n % 3 == 0 ? stage.new_owner() : stage.owners.back();
                owner.start_coroutine([&stage, script = all[n % all.size()]] { script(stage); });
            }
            stage.tick();
            sweep_caches();
        },
        [](Stage& stage) { stage.count_ended([&] { stage.owners.clear(); }); });
}

}  // namespace

void enter_weft_scenes(Catalogue& catalogue) {
    enter_stop<spin>(catalogue, "stop_yield", "A stop with nothing to unwind, in yield_()");
    enter_stop<doze>(catalogue, "stop_timer", "A stop with nothing to unwind, in a timer");
    enter_stop<glide>(catalogue, "stop_tween", "A stop with nothing to unwind, in a tween");
    enter_stop<listen>(catalogue, "stop_event", "A stop with nothing to unwind, on an event");
    enter_unload<spin, doze, listen>(catalogue, "unload",
                                     "A script in a level that is unloaded, caches cold");
}

}  // namespace bench
