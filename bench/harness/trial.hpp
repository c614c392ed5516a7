#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "work/workload.hpp"

namespace benchmark {
class State;
}

namespace bench {

/// A workload, set up and warm. Google Benchmark calls a benchmark many times, and a million coroutines take
/// seconds to start, so one Trial serves all those calls. Only one may exist at a time: the tally is global.
class Trial {
public:
    Trial(const Entry& entry, std::uint32_t size);

    /// Runs the timed loop and fills in the counters. Throws if the work was not done exactly.
    void measure(benchmark::State& state);
    /// Has callgrind count some steps, and dump them as "`name` operations". Throws as measure() does.
    void count_instructions(const std::string& name);

private:
    void prepare();
    void warm_up();
    void check() const;

    Pace pace_;
    std::unique_ptr<Workload> workload_;
    Figures figures_;
};

}  // namespace bench
