#include "harness/trial.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <ctime>

#include "harness/memory.hpp"

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#endif

namespace bench {
namespace {

// Counted in work, not in time, so that every contender's worst frame is the worst of the same frames.
constexpr int most_watched_steps = 150;
constexpr std::uint64_t watched_operations = 50'000;
constexpr int fewest_watched_steps = 2;

/// Processor time leaves out the spells in which another process had the core.
double thread_nanoseconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

/// A fiber inherits the floating-point status flags, and some processors switch far more slowly between
/// fibers whose flags differ. Raising the one that all arithmetic raises spares every contender that.
void raise_inexact_flag() {
    volatile double third = 1;
    third = third / 3;
}

std::string describe(const Tally& what) {
    return std::to_string(what.count) + " units with checksum " + std::to_string(what.sum);
}

}  // namespace

Trial::Trial(const Entry& entry, std::uint32_t size) : pace_(entry.work.pace) {
    tally = {};
    frame_number = 0;
    raise_inexact_flag();
    const double before = resident_bytes();
    workload_ = entry.make(size);
    if (pace_ == Pace::Once) return;
    if (pace_ == Pace::Swept) {
        for (int steps = 0; steps < most_watched_steps / 10; ++steps) workload_->step();
        return;
    }
    warm_up();
    figures_["resident_bytes"] = resident_bytes() - before;
}

void Trial::prepare() {
    if (pace_ == Pace::Swept) {
        sweep_caches();
        thread_nanoseconds();  // So that reading the clock is not among the misses that are timed.
    } else if (pace_ != Pace::Steady) {
        workload_->prepare();
    }
}

/// Steps are timed singly only here: reading the clock would swamp a short frame in the timed loop.
void Trial::warm_up() {
    prepare();
    workload_->step();
    const std::uint64_t enough = workload_->operations() + watched_operations;
    double worst = 0;
    for (int steps = 0; steps < most_watched_steps; ++steps) {
        if (steps >= fewest_watched_steps && workload_->operations() >= enough) break;
        prepare();
        const double start = thread_nanoseconds();
        workload_->step();
        worst = std::max(worst, thread_nanoseconds() - start);
    }
    figures_["worst_frame_ns"] = worst;
}

void Trial::measure(benchmark::State& state) {
    const std::uint64_t operations_before = workload_->operations();
    const std::uint64_t allocations_before = allocation_count();
    for ([[maybe_unused]] auto iteration : state) {
        if (pace_ != Pace::Steady) {
            state.PauseTiming();
            prepare();
            state.ResumeTiming();
        }
        workload_->step();
    }
    const auto allocations = static_cast<double>(allocation_count() - allocations_before);
    check();
    state.counters["allocations"] = allocations;
    state.counters["operations"] = static_cast<double>(workload_->operations() - operations_before);
    for (const Figures& figures : {figures_, workload_->figures()}) {
        for (const auto& [name, value] : figures) state.counters[name] = value;
    }
}

void Trial::count_instructions(const std::string& name) {
#ifdef CALLGRIND_TOGGLE_COLLECT
    if (RUNNING_ON_VALGRIND == 0) throw std::runtime_error(name + " can be counted only under callgrind");
    constexpr std::uint64_t counted_operations = 10'000;
    const std::uint64_t before = workload_->operations();
    for (int steps = 0; steps < most_watched_steps; ++steps) {
        if (workload_->operations() - before >= counted_operations) break;
        prepare();
        CALLGRIND_TOGGLE_COLLECT;
        workload_->step();
        CALLGRIND_TOGGLE_COLLECT;
    }
    check();
    const std::string label = name + ' ' + std::to_string(workload_->operations() - before);
    CALLGRIND_DUMP_STATS_AT(label.c_str());
#else
    throw std::runtime_error("cannot count " + name + ": Valgrind's headers were missing at build time");
#endif
}

void Trial::check() const {
    const Tally expected = workload_->expected();
    if (tally != expected) {
        throw std::runtime_error("wrong work: did " + describe(tally) + ", expected " + describe(expected));
    }
}

}  // namespace bench
