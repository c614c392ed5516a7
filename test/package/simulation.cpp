// A user's simulation. With REFUSED, it also reaches for what would not rewind.

#include <weft/simulation.hpp>

#include <cmath>

#ifdef REFUSED
#include <ctime>
#include <fstream>
#include <random>
#include <thread>

void reach_outside(int& result) {
    std::thread([] {}).join();
    std::ifstream("file") >> result;
    result += std::rand() + static_cast<int>(std::time(nullptr) + std::random_device()());
    result += std::getenv("HOME")[0] +
              static_cast<int>(std::chrono::steady_clock::now().time_since_epoch().count());
    weft::yield_(weft::WaitForSeconds<weft::RealTime>(1));
}
#endif

// These need parts of the C library that have no state, or the seal's stand-ins.
struct Shape {
    virtual ~Shape() = default;
    virtual int corners() = 0;
};
struct Point : Shape {
    int corners() override {
        std::vector<double> waves(64, std::stoi(std::wstring(L"0")));
        for (double& wave : waves) wave = std::sin(wave);
        return static_cast<int>(waves.back());
    }
};

struct Collector {
    explicit Collector(weft::Scheduler& scheduler) {
        scheduler.start_coroutine([this] {
            for (std::vector<int> seen;; weft::emit(seen.back())) {
                seen.push_back(*inputs.receive());
                total = Point().corners();
                for (const int each : seen) total += each;
#ifdef REFUSED
                reach_outside(total);
#endif
            }
        });
    }
    void apply(const int& input) { inputs.try_send(input); }
    void view(int& shown) const { shown = total; }

    weft::Channel<int> inputs{1};
    int total = 0;
};

WEFT_SIMULATION(Collector, int, int, int);
