// check_saves() names the true cause of each mistake.

#include "saving.hpp"

using namespace weft;
using namespace weft::test;

namespace {

std::string complaint_about(void (*script)(int&), const SaveCheckOptions& options = {}) {
    try {
        return "passed " + std::to_string(check_saves(0, script, options));
    } catch (const SaveError& error) {
        return error.what();
    }
}

void add(int& gold, const char* name = "add") {
    step(name, [&] { ++gold; });
}

struct Shopkeeper {
    Shopkeeper(int& gold, Scheduler& scheduler, Progresses& saves) : owner(scheduler) {
        owner.start_coroutine([&] {
            saves["shop"].run([&] {
                const int price = menu.next();
                step("sell", [&] { gold += price; });
            });
        });
    }
    void input(std::size_t frames) {
        if (frames == 3) menu.emit(40);
    }

    Signal<int> menu;
    Owner owner;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(checks)

BOOST_AUTO_TEST_CASE(each_of_the_four_mistakes_is_named_with_its_frame_and_step) {
    BOOST_TEST(
        has(complaint_about([](int& gold) { step("a", 2), ++gold, step("b", 2); }),
            "frame 2, in step 'b', changes the world as soon as it is loaded. Code outside a finished step"));
    BOOST_TEST(has(complaint_about([](int& gold) { gold == 0 ? add(gold) : void(), step("rest", 2); }),
                   "has step 'add' next"));
    BOOST_TEST(has(complaint_about([](int& gold) {
                       gold != 0 ? add(gold, "bonus") : void(), add(gold), step("rest", 2);
                   }),
                   "passed over step 'bonus'"));
    const std::string plain = complaint_about([](int& gold) { step("a", [] { yield_(3); }), add(gold); });
    BOOST_TEST((has(plain, "frame 1, in step 'a', plays differently") && has(plain, "check_test.cpp:") &&
                has(plain, "is not a step")));
    BOOST_TEST(has(complaint_about([](int& gold) {
                       int dice = 0;
                       step("roll", [&] { dice = 4; }), step("rest", 2), step("pay", [&] { gold += dice; });
                   }),
                   "a local that a step changes"));
}

BOOST_AUTO_TEST_CASE(clocks_and_chance_are_told_apart_from_those) {
    const auto fixed = [](int& gold) {
        step("rest", 3), step("fall", WaitForSeconds<FixedTime>(0.1)), add(gold);
    };
    BOOST_TEST(has(complaint_about([](int& gold) {
                       step("slow down", [] { Scheduler::current().set_time_scale(0.5); }), step("rest", 0.1),
                           add(gold);
                   }),
                   "A time scale"));
    BOOST_TEST(has(complaint_about(fixed), "Scheduler::clocks()"));
    BOOST_TEST(has(complaint_about(fixed, {.saves_clocks = true}), "passed"));
    BOOST_TEST(has(complaint_about([](int& gold) {
                       static int runs = 0;
                       step("rest", 2), step("roll", [&] { gold = ++runs; });
                   }),
                   "even with no save"));
}

BOOST_AUTO_TEST_CASE(a_script_must_be_seen_to_its_end_and_its_children_too) {
    const auto endless = [](int& gold) {
        repeat("round", 0, [&](int&) { return add(gold), step("rest", 2), true; });
    };
    BOOST_TEST(has(complaint_about(endless, {.most_frames = 20}),
                   "still running in frame 20, in step 'round/rest'"));
    BOOST_TEST(complaint_about(endless, {.most_frames = 20, .endless = true}) == "passed 21");
    BOOST_TEST(
        has(complaint_about([](int& gold) { start_coroutine([&] { yield_(3), ++gold; }); }), "has outlived"));
}

BOOST_AUTO_TEST_CASE(the_everyday_calls_load_exactly) {
    const auto script = [](std::vector<double>& world) {
        step_tween("walk", world[0], 1, Speed{13}), step_delay("rest", 0.04);
        Signal<> bell;
        std::vector<Coroutine<>> workers;
        for (const int frames : {7, 5, 12, 2, 5})
            workers.push_back(start_coroutine(
                [frames, at = workers.size()] { step("work " + std::to_string(at), frames); }));
        for (const std::size_t index : when_each(workers))
            step("note", [&] { world.push_back(static_cast<double>(index)); }), step("write", 7);
        when_all([&] { step("hear", bell), step("hear", bell), step("count", [&] { ++world[0]; }); },
                 [&] { step("wait", 2), step("ring", [&] { bell.emit(), bell.emit(); }); });
    };
    BOOST_TEST(check_saves(std::vector{0.0}, script) > 15U);
}

BOOST_AUTO_TEST_CASE(a_whole_game_is_also_saved_between_its_input_and_its_frame) {
    BOOST_CHECK_EXCEPTION(check_saves<Shopkeeper>(0), SaveError, says("frame 3, after its input"));
}

BOOST_AUTO_TEST_CASE(a_failure_names_an_operation_whose_timing_may_differ) {
    static int runs = 0;
    const auto download = [](int& gold) {
        step("fetch", [&] {
            const Promise<> reply;
            start_coroutine(unsaved([reply, frames = 2 + runs++] { yield_(frames), reply.set_value(); }));
            reply.operation().join();
        });
        step("pay", [&] { ++gold; });
    };
    BOOST_TEST(has(complaint_about(download), "Background work and downloads"));
}

BOOST_AUTO_TEST_SUITE_END()
