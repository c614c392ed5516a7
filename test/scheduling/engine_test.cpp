// What an engine hooks in with: observers, locals, names, halves of a phase, and other threads.

#include "support/fixture.hpp"

#include <thread>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(the_engine, Fixture)

// A profiler that, like most, has one stack of open zones for the thread, and requires them to nest.
class ZoneProfiler : public Observer {
public:
    void enter(const char* zone) {
        zones_.get().emplace_back(zone);
        open.emplace_back(zone);
    }
    void leave(const char* zone) {
        BOOST_TEST((!open.empty() && open.back() == zone));
        zones_.get().pop_back();
        open.pop_back();
    }

    std::vector<std::string> open;
    int stretches = 0;

private:
    struct Zones : std::vector<std::string> {
        Zones() = default;
        // NOLINTNEXTLINE(bugprone-copy-constructor-init): a child begins with no zones
        Zones(const Zones& /*starters*/) : std::vector<std::string>() {}
    };

    void on_resume(const Coroutine<>& coroutine) override {
        const StackBounds stack = current_stack();
        const void* frame = __builtin_frame_address(0);
        BOOST_TEST(
            (open.empty() && coroutine == this_coroutine() && stack.low < frame && frame < stack.high));
        open = zones_.get();
        ++stretches;
    }
    void on_suspend(const Coroutine<>& /*coroutine*/) override {
        BOOST_TEST((std::exchange(open, {}) == zones_.get()));
    }

    CoroutineLocal<Zones> zones_;
};

BOOST_AUTO_TEST_CASE(a_profilers_zones_stay_matched_across_waits_starts_and_stops) {
    ZoneProfiler profiler;
    const ObserverGuard observing = scheduler.observe(profiler);
    const auto zone = [&](const char* name, auto body) {
        profiler.enter(name);
        const OnExit leave([&] { profiler.leave(name); });
        body();
    };
    run([&] {
        zone("outer", [&] {
            race([&] { zone("walk", wait_for_ever); }, [&] { zone("talk", [] { yield_(), yield_(0.1); }); });
        });
    });
    BOOST_TEST(profiler.open.empty());
    BOOST_TEST(profiler.stretches >= 8);
}

struct Listener : Observer {
    explicit Listener(Fixture& given) : test(given) {}
    void on_start(const Coroutine<>& c) override { test.note("+" + std::string(c.name())); }
    void on_resume(const Coroutine<>& c) override { test.note("(" + std::string(c.name())); }
    void on_suspend(const Coroutine<>& /*c*/) override { test.note(")"); }
    void on_end(const Coroutine<>& c) override {
        test.note("-" + std::to_string(c.id()) + (c.status() == Status::Finished ? "ok" : ""));
    }
    Fixture& test;
};

BOOST_AUTO_TEST_CASE(stretches_never_nest_and_a_deferred_start_runs_nothing_until_it_is_woken) {
    Listener listener(*this);
    ObserverGuard observing = scheduler.observe(listener);
    start_coroutine({"a"}, [] { start_coroutine({"b"}, [] {}); });
    BOOST_TEST(take_log() == "+a (a ) +b (b ) -2ok (a ) -1ok");
    start_coroutine(
        {.name = "c", .deferred = true}, [&](const std::string& word) { mark(word); }, std::string("ran"));
    start_coroutine({.name = "d", .deferred = true}, [&] { mark("never"); }).stop();
    tick();
    BOOST_TEST(take_log() == "+c +d (d ) -4 (c ran@1 ) -3ok");
    observing.release();
    start_coroutine([] {});
    BOOST_TEST(take_log() == "");
}

BOOST_AUTO_TEST_CASE(an_observer_cannot_wait_and_the_others_are_told_all_the_same) {
    struct Waiter : Observer {
        void on_start(const Coroutine<>& /*coroutine*/) override { yield_(); }
    } waiter;
    Listener listener(*this);
    const std::array guards{scheduler.observe(waiter), scheduler.observe(listener)};
    start_coroutine({"a"}, [] {});
    BOOST_TEST(reported_once("inside an observer"));
    BOOST_TEST(take_log() == "+a (a ) -1ok");
    destroy_scheduler();
}

BOOST_AUTO_TEST_CASE(the_child_of_a_scope_or_a_call_gets_a_copy_of_each_local) {
    const CoroutineLocal<int> depth;
    Owner other;
    run([&] {
        depth.get() = 1;
        when_all([&] { BOOST_TEST(++depth.get() == 2); });
        other.call([&] { BOOST_TEST(++depth.get() == 2); });
        start_coroutine([&] { BOOST_TEST(depth.get() == 0); });
        BOOST_TEST(depth.get() == 1);
        const StackBounds own = current_stack();
        Generator<int>([&](auto&) { BOOST_TEST(current_stack().low != own.low); }).move_next();
    });
    BOOST_CHECK_THROW(static_cast<void>(depth.get()), UsageError);
    BOOST_CHECK_THROW(static_cast<void>(current_stack()), UsageError);
}

BOOST_AUTO_TEST_CASE(errors_name_the_owner_the_place_and_the_callback) {
    struct Goblin : Behaviour {
        void update() override { throw std::runtime_error("ouch"); }
        void think(int frames) {
            when_all([=] { yield_(frames), throw std::runtime_error("hm"); });
        }
    };
    std::vector<ErrorReport> reports;
    Scheduler game({.on_error = [&](const ErrorReport& report) { reports.push_back(report); }});
    const auto goblin = game.spawn<Goblin>();
    const int line = __LINE__ + 1;
    const std::uint64_t id = goblin->start_coroutine(&Goblin::think, goblin.get(), 1).id();
    goblin->set_name("Snik");
    const CoroutineInfo child = game.snapshot().at(1);
    BOOST_TEST((child.parent_id == id && child.owner_id == goblin->id() && child.owner_name == "Snik"));
    BOOST_TEST(game.find(id).id() == id);
    game.tick(dt);
    BOOST_TEST(game.find(id).is_done());
    BOOST_TEST_REQUIRE(reports.size() == 2U);
    BOOST_TEST((reports[0].coroutine_name == "update" && reports[0].owner_name == "Snik"));
    BOOST_TEST((reports[1].owner_name == "Snik" && reports[1].started_at.line == line));
}

BOOST_AUTO_TEST_CASE(physics_can_step_between_a_phases_callbacks_and_its_waiters) {
    struct Body : Behaviour {
        explicit Body(Fixture& given) : test(given) {}
        void fixed_update() override { test.note("callback"); }
        Fixture& test;
    };
    scheduler.spawn<Body>(*this);
    Event contact;
    start_coroutine([&] { yield_(WaitForFixedUpdate{}), note("waiter"); });
    start_coroutine([&] { yield_(contact), note("contact"); });
    scheduler.begin_frame(0.02);
    BOOST_TEST(scheduler.begin_fixed_step());
    scheduler.run_callbacks(Phase::FixedUpdate);
    note("physics");
    contact.set();
    scheduler.run_waiters(Phase::FixedUpdate);
    BOOST_TEST(take_log() == "callback physics contact waiter");
}

BOOST_AUTO_TEST_CASE(a_scheduler_may_be_ticked_by_another_thread_in_each_frame) {
    Channel<int> numbers;
    const Promise<int> promise;
    int sum = 0;
    const auto consumer = scheduler.start_coroutine([&] {
        for (const int number : numbers) sum += number + static_cast<int>(delta_time() == dt);
        BOOST_CHECK_THROW(scheduler.move_to_this_thread(), UsageError);
    });
    scheduler.start_coroutine([&] {
        try {
            throw std::runtime_error("kept");
        } catch (const std::exception&) {
            for (const int n : Generator<int>([](auto& yield) {
                     for (int k = 1; k <= 20; ++k) yield_(), yield(k);
                 })) {
                with_timeout(dt / 2, wait_for_ever);
                numbers.send(n);
            }
            BOOST_TEST((std::current_exception() != nullptr));
        }
        numbers.send(promise.operation().join());
        numbers.close();
    });
    std::thread producer([&] { promise.set_value(1000); });
    while (!consumer.is_done()) {
        std::thread([&] { scheduler.move_to_this_thread(), tick(); }).join();
    }
    producer.join();
    BOOST_CHECK_THROW(tick(), UsageError);
    scheduler.move_to_this_thread();
    BOOST_TEST(sum == 210 + 1000 + 21);
}

BOOST_AUTO_TEST_CASE(scripts_on_a_default_scheduler_that_is_never_ticked_are_reported_once_for_their_line) {
    for (const bool ticks_default : {false, true}) {
        std::string reports;
        std::thread([&] {
            Scheduler own({.on_error = [&](const ErrorReport& report) { reports += report.message + "\n"; }});
            Owner door;
            for (int frame = 0; frame < 5; ++frame) {
                door.start_coroutine([] { yield_(9.0); });
                own.tick(dt);
                if (ticks_default) Scheduler::instance().tick(dt);
            }
        }).join();
        BOOST_TEST(std::ranges::count(reports, '\n') == (ticks_default ? 0 : 1));
        BOOST_TEST((ticks_default || reports.find("never ticked") != std::string::npos));
    }
}

BOOST_AUTO_TEST_SUITE_END()
