#include <weft/weft.hpp>

#include <cstdio>

using namespace weft;

struct Door : Behaviour {
    double angle = 0;

    void start() override {
        yield_(WaitForSeconds<>(1));
        swing(90);  // a plain call, which waits
        std::puts("open");
    }

    void swing(double to) {
        while (angle < to) {
            angle += 180 * delta_time();
            yield_();
        }
    }
};

int main() {  // Unity's player loop is yours to write.
    Scheduler scheduler;
    auto door = scheduler.create<Door>();
    for (int frame = 0; frame < 120; ++frame) scheduler.tick(1.0 / 60);
    return door->angle >= 90 ? 0 : 1;
}
