#include <weft/weft.hpp>

#include <cassert>

using namespace weft;

struct Goblin {
    explicit Goblin(Scheduler& scheduler) : owner(scheduler) {
        brain = owner.start_coroutine([this] {
            for (auto n : every(1)) steps = n;
        });
    }

    // Holds are counted, so stuns may overlap. Hold the brain and not the owner, which would pause this
    // timer too.
    void stun(double seconds) {
        owner.start_coroutine([this, seconds] {
            const PauseToken hold = brain.hold();
            yield_(seconds);
        });
    }

    // It applies to all of the owner's game-time waits, those under way too, and to delta_time().
    void slow(double scale) { owner.set_time_scale(scale); }

    // The lock is held until the function ends, and a call meanwhile does nothing. To queue such calls,
    // give them some wait_seconds. To have them interrupt, set `.replace = true`.
    void fire() {
        owner.start_locked({.id = "fire", .wait_seconds = 0}, [this] {
            ++shots;
            yield_(0.5);
        });
    }

    std::uint64_t steps = 0, shots = 0;
    Coroutine<> brain;
    Owner owner;  // Last, so that its coroutines stop before the other members go.
};

int main() {
    Scheduler scheduler;
    Goblin plain(scheduler), stunned(scheduler), slowed(scheduler);
    stunned.stun(3);
    slowed.slow(0.5);
    for (int frame = 0; frame != 240; ++frame) {  // four seconds
        plain.fire();
        scheduler.tick(1.0 / 60);
    }
    assert(plain.steps == 4 && stunned.steps == 1 && slowed.steps == 2);
    assert(plain.shots == 8);
}
