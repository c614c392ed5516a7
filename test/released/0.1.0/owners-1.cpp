#include <weft/weft.hpp>

class Torch : public weft::Behaviour {
public:
    explicit Torch(double& burnt) : burnt_(burnt) {}

    void start() override {  // a coroutine
        weft::yield_(1.0);
        destroy();
    }
    void update() override { burnt_ += weft::delta_time(); }

private:
    double& burnt_;
};

int main() {
    weft::Scheduler scheduler;
    double burnt = 0;
    const weft::BehaviourPtr<Torch> torch = scheduler.create<Torch>(burnt);
    torch->set_time_scale(2);
    while (torch) scheduler.tick(1.0 / 60);
    return scheduler.frame() == 31 && burnt > 1 ? 0 : 1;
}
