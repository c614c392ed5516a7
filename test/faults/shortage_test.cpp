// Each scenario is run once for every request for memory that it makes, with that request refused.

#include "faults/allocator.hpp"
#include "faults/scenarios.hpp"
#include "support/fixture.hpp"
#include "support/game_memory.hpp"

namespace weft::test {
namespace {

constexpr int whole_scenario = 200;

// One scheduler, and the errors that have come out of it. It records them without allocating.
class Trial {
public:
    explicit Trial(const Scenario& scenario, GameMemory* memory = nullptr)
        : scenario_(scenario), memory_(memory) {}

    // Returns whether the script has ended, with all as it should be.
    bool play(int frames) noexcept {
        try {
            if (!scheduler_) {
                scheduler_.emplace(
                    SchedulerOptions{.on_error = [this](const ErrorReport& report) { record(report.error); },
                                     .executor = [](const std::function<void()>& job) { job(); },
                                     .memory = memory_,
                                     .stack_memory = memory_});
            }
            script_ = scheduler_->start_coroutine(scenario_.script);
            while (--frames > 0 && scheduler_->coroutine_count() != 0) tick();
            tick();  // An error may be reported a frame after it.
            return script_.is_done() && script_.value();
        } catch (...) {
            record(std::current_exception());
            return false;
        }
    }

    [[nodiscard]] bool is_idle() const { return !scheduler_ || scheduler_->coroutine_count() == 0; }

    void end() {
        if (scheduler_) scheduler_->trim();  // for the generators' stacks, which all schedulers share
        scheduler_.reset();
        script_ = {};
    }

    int clear_errors = 0;
    std::exception_ptr other_error;

private:
    void tick() {
        if (scenario_.engine == Scenario::Engine::Plain) return scheduler_->tick(dt);
        if (scenario_.engine == Scenario::Engine::InHalves) return tick_in_halves();
        go_on_in_another_thread(
            [](void* trial) noexcept {
                Trial& self = *static_cast<Trial*>(trial);
                try {
                    self.scheduler_->move_to_this_thread();
                    self.scheduler_->tick(dt);
                } catch (...) {
                    self.record(std::current_exception());
                }
            },
            this);
        scheduler_->move_to_this_thread();
    }

    void tick_in_halves() {
        const auto run = [this](Phase phase) {
            scheduler_->run_callbacks(phase);
            scheduler_->run_waiters(phase);
        };
        scheduler_->begin_frame(dt);
        while (scheduler_->begin_fixed_step()) run(Phase::FixedUpdate);
        for (const Phase phase : {Phase::Update, Phase::LateUpdate, Phase::EndOfFrame}) run(phase);
    }

    void record(const std::exception_ptr& error) noexcept {
        try {
            std::rethrow_exception(error);
        } catch (const std::bad_alloc&) {
            ++clear_errors;
        } catch (const LimitError&) {
            ++clear_errors;
        } catch (...) {
            other_error = error;
        }
    }

    const Scenario& scenario_;
    GameMemory* memory_;
    std::optional<Scheduler> scheduler_;
    Coroutine<bool> script_;
};

void release_shared_stacks() { Scheduler().trim(); }

// Returns false if the scenario makes no more than `granted` requests.
bool survives(const Scenario& scenario, Resource resource, int granted, bool for_good) {
    release_shared_stacks();
    const Usage before = usage();
    GameMemory memory;
    memory.refuses = [] { return Shortage::refuses(Resource::GameMemory); };
    Trial trial(scenario, resource == Resource::GameMemory ? &memory : nullptr);
    std::optional<Shortage> shortage(std::in_place, resource, granted, for_good);
    const bool went_well = trial.play(whole_scenario);
    const bool struck = shortage->has_struck();
    shortage.reset();

    const bool ended = trial.is_idle();
    const int errors = trial.clear_errors;
    const bool works_again = trial.play(whole_scenario) && trial.clear_errors == errors;
    trial.end();
    const Usage after = usage();

    BOOST_TEST_CONTEXT(scenario.name << ", refusing request " << granted + 1) {
        if (trial.other_error != nullptr) std::rethrow_exception(trial.other_error);
        BOOST_TEST((went_well || errors != 0), "it went wrong, with no error");
        BOOST_TEST((struck || errors == 0));
        BOOST_TEST(ended);
        BOOST_TEST(works_again);
        BOOST_TEST(live_witnesses() == 0);
        BOOST_TEST(after.live_blocks == before.live_blocks);
        BOOST_TEST(after.mapped_bytes == before.mapped_bytes);
        BOOST_TEST(memory.bytes == 0U);
    }
    return struck;
}

// What the process sets up once, and keeps, is no leak.
void warm_up(const Scenario& scenario) {
    Trial trial(scenario);
    BOOST_TEST_REQUIRE(trial.play(whole_scenario),
                       scenario.name << " fails even with all the memory it wants");
    trial.end();
}

void refuse_each_in_turn(Resource resource, bool for_good) {
    for (const Scenario& scenario : scenarios()) {
        warm_up(scenario);
        int requests = 0;
        while (survives(scenario, resource, requests, for_good)) ++requests;
        BOOST_TEST(requests > 0);
        BOOST_TEST_MESSAGE(scenario.name << ": " << requests << " requests");
    }
}

BOOST_AUTO_TEST_SUITE(heap)

BOOST_AUTO_TEST_CASE(any_one_failed_allocation_gives_a_clear_error_and_leaves_a_working_scheduler) {
    refuse_each_in_turn(Resource::Heap, false);
}

BOOST_AUTO_TEST_CASE(a_heap_that_runs_out_at_any_point_gives_a_clear_error_and_leaves_a_working_scheduler) {
    refuse_each_in_turn(Resource::Heap, true);
}

BOOST_AUTO_TEST_CASE(a_scheduler_can_be_destroyed_in_any_frame_with_no_memory_to_spare) {
    for (const Scenario& scenario : scenarios()) {
        warm_up(scenario);
        for (int frames = 1, ended = 0; ended == 0 && frames < whole_scenario; ++frames) {
            const Usage before = usage();
            Trial trial(scenario);
            ended = trial.play(frames) ? 1 : 0;
            {
                const Shortage shortage(Resource::Heap, 0, true);
                trial.end();
            }
            trial.other_error = nullptr;  // A Shield that is cut short is reported.
            const Usage after = usage();
            BOOST_TEST_CONTEXT(scenario.name << ", after " << frames << " frames") {
                BOOST_TEST(live_witnesses() == 0);
                BOOST_TEST(after.live_blocks == before.live_blocks);
            }
        }
    }
}

BOOST_FIXTURE_TEST_CASE(a_pause_that_ends_with_no_memory_leaves_no_error_for_a_later_wait, Fixture) {
    const Coroutine<> script = scheduler.start_coroutine([] {
        yield_();
        yield_(2);
    });
    script.pause();
    tick();
    {
        const Shortage shortage(Resource::Heap, 0, true);
        script.resume();
    }
    BOOST_TEST(finish(script) == 4U);
    BOOST_TEST(script.status() == Status::Finished);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(game_resources)

BOOST_AUTO_TEST_CASE(any_one_refusal_gives_a_clear_error_and_leaves_a_working_scheduler) {
    refuse_each_in_turn(Resource::GameMemory, false);
}

BOOST_AUTO_TEST_CASE(a_budget_that_runs_out_at_any_point_gives_a_clear_error_and_leaves_a_working_scheduler) {
    refuse_each_in_turn(Resource::GameMemory, true);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(mappings)

BOOST_AUTO_TEST_CASE(any_one_failed_system_call_gives_a_clear_error_and_leaves_a_working_scheduler) {
    refuse_each_in_turn(Resource::SystemCalls, false);
}

BOOST_AUTO_TEST_CASE(mappings_that_run_out_at_any_point_give_a_clear_error_and_leave_a_working_scheduler) {
    refuse_each_in_turn(Resource::SystemCalls, true);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace weft::test
