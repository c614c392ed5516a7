#include <weft/weft.hpp>

#include <cassert>

using namespace weft;

struct Stage {
    double camera = 0;
    bool gate_open = false;
    int sounds = 0;
    Event key;  // The host calls key.pulse() on a press.
};

void cutscene(Stage& stage) {
    tween(stage.camera, 100, 4, easing::in_out_sine);
    yield_(Skippable{stage.key});  // Unmarked, a wait for the outside would hold the skip up.
    stage.gate_open = true;
    if (!is_skipping()) ++stage.sounds;
    tween(stage.camera, 40, 2);
}

int main() {
    Stage stage;
    Scheduler scheduler;
    const auto scene = scheduler.start_coroutine(cutscene, std::ref(stage));
    for (int frame = 0; frame != 30; ++frame) scheduler.tick(1.0 / 60);

    scene.skip();
    assert(scene.is_done() && stage.camera == 40 && stage.gate_open && stage.sounds == 0);
    assert(scheduler.frame() == 30);  // The rest of the game saw no time pass.
}
