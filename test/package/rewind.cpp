// The host of simulation.cpp, whose library is its argument.

#include <weft/rewind.hpp>

int main(int /*count*/, char** arguments) {
    weft::Simulation<int, int, int> simulation(arguments[1]);
    weft::Checkpoint checkpoint;
    simulation.step(1, 0.1);
    simulation.save(checkpoint);
    simulation.step(20, 0.1);
    simulation.restore(checkpoint);
    simulation.step(300, 0.1);
    int heard = 0;
    simulation.confirm(2, [&](int effect) { heard += effect; });
    return simulation.view() == 301 && heard == 301 ? 0 : 1;
}
