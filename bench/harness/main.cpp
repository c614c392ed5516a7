// weft-bench: every workload as a Google Benchmark named work/contender/size. run.py drives it.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <boost/version.hpp>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <span>
#include <string_view>
#include <weft/errors.hpp>

#include "bench_config.hpp"
#include "harness/trial.hpp"

namespace bench {
namespace {

constexpr double seconds_per_repetition = 0.008;
constexpr int swept_steps = 4;
constexpr std::uint32_t smoke_size = 64;

std::vector<Contender> contenders() {
    return {
        weft_contender(),       context_contender(),
#ifdef WEFT_BENCH_COROUTINE2
        coroutine2_contender(),
#endif
#ifdef WEFT_BENCH_FIBER
        fiber_contender(),
#endif
#ifdef WEFT_BENCH_UCONTEXT
        ucontext_contender(),
#endif
#ifdef WEFT_BENCH_LUAJIT
        luajit_contender(),
#endif
        stackless_contender(),
    };
}

/// Registers the benchmarks, and keeps the Trial of the one under way.
class Runner {
public:
    void add(const Entry& entry, std::uint32_t size, bool smoke) {
        const std::string name = entry.work.name + '/' + entry.contender + '/' + std::to_string(size);
        auto* added = benchmark::RegisterBenchmark(
            name.c_str(),
            [this, &entry, size, name](benchmark::State& state) { run(state, entry, size, name); });
        if (smoke || entry.work.pace == Pace::Once) {
            added->Iterations(1);
        } else if (entry.work.pace == Pace::Swept) {
            added->Iterations(swept_steps);
        } else {
            added->MinTime(seconds_per_repetition);
        }
    }

    [[nodiscard]] int exit_status() const { return failed_ ? EXIT_FAILURE : EXIT_SUCCESS; }

private:
    static void skip(benchmark::State& state, const std::exception& limit) {
        state.SkipWithError((std::string("skipped: ") + limit.what()).c_str());
    }

    void run(benchmark::State& state, const Entry& entry, std::uint32_t size, const std::string& name) {
        state.SetLabel(entry.work.title);
        try {
            if (name != current_ || !trial_) trial_.emplace(entry, size);
            current_ = name;
            trial_->measure(state);
        } catch (const OutOfReach& limit) {
            skip(state, limit);
        } catch (const weft::LimitError& limit) {
            skip(state, limit);
        } catch (const std::exception& error) {
            failed_ = true;
            state.SkipWithError(error.what());
        }
    }

    std::string current_;
    std::optional<Trial> trial_;
    bool failed_ = false;
};

/// Counts weft's way of doing each work, at the size of 1,000. It prints the build that the counts hold for.
int count_instructions(const Catalogue& catalogue, std::span<char*> works) {
    std::cout << WEFT_BENCH_COMPILER " " WEFT_BENCH_BUILD_TYPE "\n";
    for (const std::string_view work : works) {
        try {
            const auto entry = std::ranges::find_if(catalogue, [work](const Entry& each) {
                return each.work.name == work && each.contender == "weft";
            });
            if (entry == catalogue.end()) throw std::runtime_error("there is no such work");
            Trial(*entry, 1'000).count_instructions(entry->work.name);
        } catch (const std::exception& error) {
            std::cerr << work << ": " << error.what() << '\n';
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

void print_help() {
    std::cout << "Runs the raw benchmarks; bench/run.py turns them into ratios.\n"
                 "  --smoke          run each workload once at a tiny size, to check its work\n"
                 "  --count WORK...  run these for callgrind, as .ci/checks/instructions.py does\n\n"
              << std::flush;
    benchmark::PrintDefaultHelp();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    using namespace bench;
    benchmark::Initialize(&argc, argv, print_help);
    const bool smoke = argc == 2 && std::string_view(argv[1]) == "--smoke";
    const bool count = argc > 2 && std::string_view(argv[1]) == "--count";
    if (!smoke && !count && benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
    benchmark::AddCustomContext("compiler", WEFT_BENCH_COMPILER);
    benchmark::AddCustomContext("build_type", WEFT_BENCH_BUILD_TYPE);
    benchmark::AddCustomContext("boost", BOOST_LIB_VERSION);

    Catalogue catalogue;
    for (const Contender& contender : contenders()) enter_shared_work(catalogue, contender);
    enter_weft_work(catalogue);
    enter_weft_scenes(catalogue);
    enter_weft_waits(catalogue);
    enter_weft_growth(catalogue);
    enter_weft_messages(catalogue);
#ifdef WEFT_BENCH_FIBER
    enter_fiber_messages(catalogue);
#endif
#ifdef WEFT_BENCH_SAVE
    enter_weft_saves(catalogue);
#endif
#ifdef WEFT_BENCH_REWIND
    enter_weft_rewinds(catalogue);
#endif
#ifdef WEFT_BENCH_INSPECTOR
    enter_weft_inspector(catalogue);
#endif

    if (count) return count_instructions(catalogue, {argv + 2, argv + argc});

    Runner runner;
    for (const Entry& entry : catalogue) {
        for (const std::uint32_t size : smoke ? std::vector{smoke_size} : entry.work.sizes) {
            runner.add(entry, size, smoke);
        }
    }
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    if (smoke) return runner.exit_status();
    // Unwinding the last trial's coroutines could take longer than measuring them did.
    std::cout.flush();
    std::_Exit(runner.exit_status());
}
