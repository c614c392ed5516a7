// What a game feels besides the plain resume: stops, time scales and skips.
#include <algorithm>
#include <random>

#include "contenders/stage.hpp"
#include "harness/memory.hpp"
#include "work/stackful_scripts.hpp"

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

struct Destructor {
    ~Destructor() { opaque(0); }
};
void spin_with_try_yield(Stage& /*stage*/) {
    const Destructor destructor;
    while (weft::try_yield()) opaque(0);
}
// A catch takes the real throw, as every stop does with -Dquick_stop=false.
void spin_with_catch(Stage& stage) {
    try {
        spin(stage);
    } catch (const std::bad_alloc&) {
        opaque(0);
    }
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

// A level whose owners have ten sleepers each.
void make_tree(Stage& stage) {
    weft::Owner& level = stage.new_owner();
    for (std::uint32_t n = 0; n < stage.count; ++n) {
        if (n % 10 == 0) stage.new_owner().set_parent(level);
        stage.owners.back().start_coroutine([n] { weft::yield_(1000 * hour + n); });
    }
}
void rescale(Stage& stage) {
    stage.owners.front().set_time_scale(0.5 + static_cast<double>(stage.scheduler.frame() % 7) / 10);
    stage.tick();
    stage.done = stage.scheduler.coroutine_count();
}

// It takes `count` frames, with ten busy actors and a thousand that sleep.
void make_cutscene(Stage& stage) {
    stage.handles.push_back(stage.scheduler.start_coroutine([&stage] {
        weft::Owner cast;
        for (int n = 0; n < 1010; ++n) cast.start_coroutine(n < 10 ? spin : doze, std::ref(stage));
        for (std::uint32_t n = 0; n < stage.count; ++n, ++stage.done) weft::yield_();
    }));
}

}  // namespace

void enter_weft_scenes(Catalogue& catalogue) {
    enter_stop<spin>(catalogue, "stop_yield", "A stop with nothing to unwind, in yield_()");
    enter_stop<doze>(catalogue, "stop_timer", "A stop with nothing to unwind, in a timer");
    enter_stop<glide>(catalogue, "stop_tween", "A stop with nothing to unwind, in a tween");
    enter_stop<listen>(catalogue, "stop_event", "A stop with nothing to unwind, on an event");
    enter_stop<spin_with_try_yield>(catalogue, "stop_try", "A stop that runs one destructor, in try_yield()");
    enter_unload<spin, doze, listen>(catalogue, "unload",
                                     "A script in a level that is unloaded, caches cold");
    enter_unload<spin_with_catch>(catalogue, "unload_throwing", "The same, each stopped by a throw");

    enter_scene(catalogue, {"rescale", "A sleeper under a new time scale", {10'000}}, make_tree, rescale);
    enter_scene(catalogue, {"play", "A frame of a cutscene, played", {3'600}, Pace::Prepared}, make_cutscene,
                [](Stage& stage) {
                    while (!stage.handles[0].is_done()) stage.tick();
                });
    enter_scene(catalogue, {"skip", "A frame of a cutscene, skipped", {3'600}, Pace::Prepared}, make_cutscene,
                [](Stage& stage) { stage.handles[0].skip(); });
}

}  // namespace bench
