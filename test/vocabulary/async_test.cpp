// Work outside the frame: background jobs, executors and posted functions.

#include "support/fixture.hpp"
#include "support/threads.hpp"

#include <atomic>
#include <cmath>
#include <deque>
#include <future>
#include <set>
#include <thread>

using namespace weft;
using namespace weft::test;

namespace {

struct JobQueue {
    std::deque<std::function<void()>> jobs;
    bool refusing = false;
};

// A host whose job system does nothing until it is told to.
struct HostFixture : JobQueue, Fixture {
    HostFixture()
        : Fixture({.executor = [this](std::function<void()> job) {
              if (refusing) throw std::runtime_error("the queue is full");
              jobs.push_back(std::move(job));
          }}) {}

    void run_jobs() {
        on_another_thread([this] {
            for (; !jobs.empty(); jobs.pop_front()) jobs.front()();
        });
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(background_work, Fixture)

BOOST_FIXTURE_TEST_CASE(only_a_last_handle_on_the_stack_lets_frames_go_on, HostFixture) {
    const auto work = [this] { mark("work"); };
    const auto script = start_coroutine([&] {
        std::vector<AsyncOperation<>> members{run_in_background(work), run_in_background(work)};
        members.erase(members.begin());
        members.clear();
        mark("erased");
        static_cast<void>(run_in_background([] {}));
        mark("dropped");
    });
    tick();
    run_jobs();
    finish(script);
    BOOST_TEST(take_log() == "work@0 work@0 erased@0 dropped@2");
}

BOOST_AUTO_TEST_CASE(it_runs_on_another_thread_and_join_gives_its_value_or_error) {
    const auto script = start_coroutine([] {
        const auto id = run_in_background([] { return std::this_thread::get_id(); }).join();
        BOOST_TEST(id != std::this_thread::get_id());
        BOOST_TEST(*run_in_background([] { return std::make_unique<int>(5); }).join() == 5);
        for (int round = 0; round < 50; ++round) {
            BOOST_CHECK_EXCEPTION(run_in_background([] { throw std::runtime_error("bad file"); }).join(),
                                  std::runtime_error, says("bad file"));
        }
        BOOST_CHECK_THROW(run_in_background([] { yield_(); }).join(), UsageError);
    });
    await([&] { return tick(), script.is_done(); });
}

BOOST_AUTO_TEST_CASE(the_pool_is_bounded) {
    std::vector<AsyncOperation<std::thread::id>> jobs;
    std::promise<void> go;
    const std::shared_future<void> gate = go.get_future();
    for (int count = 0; count < 100; ++count) {
        jobs.push_back(run_in_background([gate] { return gate.wait(), std::this_thread::get_id(); }));
    }
    go.set_value();
    std::set<std::thread::id> threads;
    for (const auto& job : jobs) {
        await([&] { return job.is_done(); });
        threads.insert(job.value());
    }
    BOOST_TEST(threads.size() <= 16U);
}

#ifdef __cpp_lib_jthread
BOOST_AUTO_TEST_CASE(a_cancel_reaches_its_stop_token_and_it_may_still_give_a_value) {
    std::atomic<bool> begun{false};
    const auto job = run_in_background([&](const std::stop_token& token) {
        begun = true;
        await([&] { return token.stop_requested(); });
        return 3;
    });
    await([&] { return begun.load(); });
    BOOST_TEST(job.cancel());
    await([&] { return job.is_done(); });
    BOOST_TEST(job.value() == 3);
}
#endif

BOOST_AUTO_TEST_CASE(a_stop_during_join_waits_for_the_worker_without_blocking_the_frame) {
    std::atomic<int> stage{0};
    const auto script = start_coroutine([&] {
        const auto stack = guard("stack");
        run_in_background([&](JobControl& job) {
            stage = 1;
            await([&] { return job.stop_requested() && stage == 2; });
            throw OperationCancelled("as asked");  // This is not reported.
        }).join();
    });
    await([&] { return stage == 1; });
    script.stop();
    tick(5);
    BOOST_TEST(script.status() == Status::Running);
    BOOST_TEST(take_log() == "");
    stage = 2;
    await([&] { return tick(), script.is_done(); });
    BOOST_TEST(script.status() == Status::Stopped);
    BOOST_TEST(take_log() == "~stack");
}

BOOST_AUTO_TEST_CASE(a_destructor_that_cannot_wait_blocks_until_the_worker_has_left) {
    std::atomic<bool> begun{false};
    start_coroutine([&] {
        int on_stack = 0;
        const OnExit check([&] { note(std::to_string(on_stack)); });
        run_in_background([&](JobControl& job) {
            begun = true;
            await([&] { return job.stop_requested(); });
            on_stack = 7;
        }).join();
    });
    await([&] { return begun.load(); });
    destroy_scheduler();
    BOOST_TEST(take_log() == "7");
}

BOOST_AUTO_TEST_CASE(no_error_is_lost_or_repeated_when_stops_race_with_workers) {
    std::atomic<std::ptrdiff_t> thrown{0};
    for (int round = 0; round < 300; ++round) {
        const auto script = start_coroutine([&] {
            try {
                run_in_background([&] { ++thrown, throw std::runtime_error("raced"); }).join();
            } catch (const std::runtime_error&) {
                --thrown;
            }
        });
        for (int turn = 0; turn < round % 4; ++turn) std::this_thread::yield();
        script.stop();
        await([&] { return tick(), script.is_done(); });
    }
    BOOST_TEST(std::ranges::count(take_reports(), '\n') == thrown.load());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(executors, HostFixture)

BOOST_AUTO_TEST_CASE(the_host_runs_the_work_and_an_error_with_no_handle_left_is_reported) {
    const auto job = run_in_background([given = std::make_unique<int>(4)] { return *given; });
    run_in_background([] { throw std::runtime_error("forgotten"); }).detach();
    BOOST_TEST(jobs.size() == 2U);
    run_jobs();
    BOOST_TEST(job.value() == 4);
    tick();
    BOOST_TEST(reported_once("forgotten"));
}

BOOST_AUTO_TEST_CASE(work_stopped_before_it_begins_is_destroyed_before_the_stack_that_it_borrows) {
    const auto script = start_coroutine([&] {
        const auto stack = guard("stack");
        std::shared_ptr<void> captured(nullptr, [&](void*) { note("~work"); });
        run_in_background([this, captured = std::move(captured)] { note("ran"); }).join();
    });
    script.stop();
    BOOST_TEST(take_log() == "~work ~stack");
    run_jobs();
    BOOST_TEST(take_log() == "");
}

BOOST_AUTO_TEST_CASE(the_last_handle_waits_for_the_work_and_lets_frames_go_on) {
    const auto script = start_coroutine([&] {
        const auto stack = guard("stack");
        const auto job = run_in_background([&] { note("ran"); });
    });
    tick(3);
    BOOST_TEST(take_log() == "");
    run_jobs();
    BOOST_TEST(finish(script) == 4U);
    BOOST_TEST(take_log() == "ran ~stack");
}

BOOST_AUTO_TEST_CASE(outside_a_coroutine_the_last_handle_runs_work_that_has_not_begun) {
    {
        const auto job = run_in_background([&] { note("ran"); });
    }
    BOOST_TEST(take_log() == "ran");
    run_jobs();
    BOOST_TEST(take_log() == "");
}

BOOST_AUTO_TEST_CASE(a_script_that_is_stopped_elsewhere_tells_its_work_to_stop_but_does_not_drop_it) {
    for (const bool waits_in_destructor : {false, true}) {
        const auto script = start_coroutine([&] {
            {
                const auto job =
                    run_in_background([&](JobControl& own) { note(own.stop_requested() ? "told" : "ran"); });
                if (!waits_in_destructor) wait_for_ever();
            }
            wait_for_ever();
        });
        script.stop();
        BOOST_TEST(!script.is_done());
        run_jobs();
        finish(script);
        BOOST_TEST(take_log() == "told");
    }
}

BOOST_AUTO_TEST_CASE(a_timeout_cancels_the_work_only_once_its_handle_goes) {
    const auto script = start_coroutine([&] {
        BOOST_TEST(!with_timeout(0.1, run_in_background([&] { note("dropped"); })));
        const auto kept = run_in_background([] { return 7; });
        while (!with_timeout(0.1, kept)) mark("slow");
        return kept.value();
    });
    tick(18);
    run_jobs();
    finish(script);
    BOOST_TEST(script.value() == 7);
    BOOST_TEST(take_log() == "slow@12 slow@18");
}

BOOST_AUTO_TEST_CASE(a_stop_of_the_starter_waits_for_work_that_has_another_handle_and_does_not_cancel_it) {
    AsyncOperation<> shown;
    const auto script = start_coroutine([&] {
        const auto stack = guard("stack");
        shown = run_in_background([&](JobControl& own) { note(own.stop_requested() ? "told" : "ran"); });
        yield_(AsyncOperation<>(shown));
    });
    const auto watcher = start_coroutine([&] { shown.join(); });
    watcher.stop(), script.stop();
    BOOST_TEST((watcher.is_done() && !script.is_done()));
    run_jobs();
    finish(script);
    BOOST_TEST(take_log() == "ran ~stack");
}

BOOST_AUTO_TEST_CASE(work_is_told_to_stop_when_its_last_waiter_is_stopped_or_its_script_fails) {
    const auto work = [&](JobControl& own) { note(own.stop_requested() ? "told" : "ran"); };
    for (const bool joins : {true, false}) {
        Owner level;
        const auto script = level.start_coroutine([&] {
            const auto stack = guard("stack");
            const auto job = run_in_background(work);
            start_coroutine([job] { yield_(job); });
            joins ? job.join() : wait_for_ever();
        });
        level.set_active(false);
        tick();
        run_jobs();
        finish(script);
        BOOST_TEST(take_log() == "told ~stack");
    }
    const auto failing = start_coroutine([&] {
        const auto job = run_in_background(work);
        throw std::runtime_error("no map");
    });
    run_jobs();
    finish(failing);
    BOOST_TEST((take_log() == "told" && reported_once("no map")));
}

BOOST_AUTO_TEST_CASE(work_that_is_joined_in_a_shield_is_done_even_if_the_owner_goes) {
    Owner().start_coroutine([&] {
        const Shield shield;
        note(run_in_background([] { return "saved"; }).join());
    });
    BOOST_TEST(take_log() == "saved");
}

BOOST_AUTO_TEST_CASE(a_stop_cancels_a_promise_before_the_stack_unwinds_however_it_is_waited_for) {
    const std::function<void(const AsyncOperation<>&)> ways[] = {
        [](auto& read) { read.join(); },
        [](auto& read) { yield_(read); },
        [](auto& read) { first_of(read, WaitForFrames(9)); },
        [](auto& read) { with_timeout(9, read); },
        [](auto& read) { with_timeout(9, [&] { read.join(); }); },
    };
    for (const auto& wait : ways) {
        const Promise<> promise;
        promise.on_cancel([&] { note("cancelled"); });
        start_coroutine([&] {
            const AsyncOperation<> read = promise.operation();
            const auto buffer = guard("buffer");
            wait(read);
        }).stop();
        BOOST_TEST(take_log() == "cancelled ~buffer");
    }
}

BOOST_AUTO_TEST_CASE(a_stop_leaves_alone_an_operation_whose_handle_is_someone_elses) {
    const Promise<> promise;
    const AsyncOperation<> load = promise.operation();
    start_coroutine([&] { load.join(); }).stop();
    start_coroutine([load] { load.join(); }).stop();
    BOOST_TEST(!promise.is_cancelled());
    promise.set_value();
}

BOOST_AUTO_TEST_CASE(a_result_goes_with_its_last_handle_however_long_the_host_keeps_the_job) {
    std::optional job = run_in_background([] { return std::make_shared<int>(); });
    jobs.front()();
    const std::weak_ptr<int> result = job->value();
    job.reset();
    BOOST_TEST(result.expired());
}

BOOST_AUTO_TEST_CASE(work_that_the_host_drops_or_refuses_fails) {
    const auto dropped = run_in_background([] {});
    jobs.clear();
    BOOST_CHECK_THROW(dropped.value(), BrokenPromise);
    refusing = true;
    BOOST_CHECK_EXCEPTION(run_in_background([] {}).detach(), std::runtime_error, says("the queue is full"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(posts, Fixture)

BOOST_AUTO_TEST_CASE(each_runs_in_the_next_update_before_the_waiters_whatever_the_others_throw) {
    start_coroutine([&] { yield_(), mark("waiter"); });
    on_another_thread([&] {
        scheduler.post([] { yield_(); });
        scheduler.post([&, word = std::make_unique<std::string>("posted")] {
            mark(*word);
            scheduler.post([&] { mark("again"); });
        });
    });
    tick(2);
    BOOST_TEST(take_log() == "posted@1 waiter@1 again@2");
    BOOST_TEST(reported_once("outside a coroutine"));
}

BOOST_AUTO_TEST_CASE(each_threads_posts_keep_their_order) {
    std::vector<int> next(3);
    int out_of_order = 0;
    std::vector<std::thread> threads;
    for (int& expected : next) {
        threads.emplace_back([&] {
            for (int n = 0; n < 500; ++n) scheduler.post([&, n] { out_of_order += expected++ != n ? 1 : 0; });
        });
    }
    await([&] { return tick(), next == std::vector(3, 500); });
    for (std::thread& thread : threads) thread.join();
    BOOST_TEST(out_of_order == 0);
}

BOOST_AUTO_TEST_CASE(one_that_has_not_run_goes_with_the_scheduler) {
    scheduler.post(
        [this, held = std::shared_ptr<void>(nullptr, [&](void*) { note("dropped"); })] { note("ran"); });
    destroy_scheduler();
    BOOST_TEST(take_log() == "dropped");
}

BOOST_AUTO_TEST_SUITE_END()
