#include "support/fixture.hpp"

#include <mutex>
#include <sstream>
#include <thread>

// Not in weft's namespace, whose frames a dump leaves out.
using namespace weft;
using namespace weft::test;

namespace {

// Places found from an address need a symbolizer, and their lines need debug information.
#ifdef WEFT_TEST_SYMBOLS
constexpr bool has_symbols = true;
#else
constexpr bool has_symbols = false;
#endif

volatile int after_call = 0;  // prevents tail calls

[[gnu::noinline]] void swing_door() {
    yield_(10.0);
    after_call = 1;
}

[[gnu::noinline]] void enter_castle() {
    swing_door();
    after_call = 2;
}

[[gnu::noinline]] void descend(int depth) {
    depth == 0 ? enter_castle() : descend(depth - 1);
    after_call = 3;
}

[[gnu::noinline]] void descend_to(const char* floor) {
    static_cast<const char*>(__builtin_frame_address(0)) < floor ? enter_castle() : descend_to(floor);
    after_call = 4;
}

[[gnu::noinline]] void drain(Generator<int>& numbers) {
    while (numbers.move_next()) after_call = 5;
}

struct Inspected : Fixture {
    template <class F>
    Coroutine<> start(const char* name, F script) {
        return scheduler.start_coroutine({name}, std::move(script));
    }
    [[nodiscard]] std::string dump() const {
        std::ostringstream out;
        scheduler.dump(out);
        return out.str();
    }
    // A letter for each coroutine: D if it is deadlocked.
    [[nodiscard]] std::string deadlocks() const {
        std::string marks;
        for (const CoroutineInfo& info : scheduler.snapshot()) marks += info.deadlocked ? 'D' : '-';
        return marks;
    }
    [[nodiscard]] boost::test_tools::predicate_result dump_has(
        std::initializer_list<const char*> parts) const {
        const std::string text = dump();
        std::size_t at = 0;
        for (const char* part : parts) at = text.find(part, at);
        boost::test_tools::predicate_result result(at != std::string::npos);
        result.message() << text;
        return result;
    }
    void lock_both(Mutex& first, Mutex& second) {
        const std::scoped_lock outer(first);
        yield_();
        const std::scoped_lock inner(second);
    }

    Event event;
    Mutex left, right;
    ~Inspected() { destroy_scheduler(); }
};

void check_line(const CodePlace& place, int line) {
    BOOST_TEST(place.file.ends_with("snapshot_test.cpp"), place.file);
    BOOST_TEST(place.line == line);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(snapshots, Inspected)

BOOST_AUTO_TEST_CASE(a_snapshot_gives_names_places_and_the_time_left) {
    start("done", [] {});
    const auto script = [] { yield_(2.0); };
    const auto guard = scheduler.start_coroutine({"guard", 65536}, script);
    const int line = __LINE__ - 1;
    tick(30);

    const auto all = scheduler.snapshot();
    BOOST_TEST_REQUIRE(all.size() == 1U);
    BOOST_TEST(all[0].id == guard.id());
    BOOST_TEST(all[0].name == "guard");
    check_line(all[0].started_at, line);
    check_line(all[0].waiting_at, line - 1);
    BOOST_TEST(all[0].waiting_for == "1.5 s of game time");
    BOOST_TEST(all[0].time_left.value() == 1.5, boost::test_tools::tolerance(1e-9));
    BOOST_TEST((all[0].stack_size >= 65536 && all[0].stack_size < 3 * 65536));

    guard.pause();
    tick(30);
    BOOST_TEST(scheduler.snapshot()[0].paused);
    BOOST_TEST(scheduler.snapshot()[0].waiting_for == "1.5 s of game time");
}

BOOST_AUTO_TEST_CASE(each_kind_of_wait_is_put_in_words) {
    const auto first = start("a", [] { yield_(); });
    start("", [] { yield_(7); });
    start("", [] { yield_(WaitForEndOfFrame{}); });
    start("", [] { yield_(WaitUntil{[] { return false; }}); });
    start("", [&] { race(event, WaitForSeconds<UnscaledTime>(3)); });
    start("", [&] { when_all(first, event); });
    start("", [&] { race(std::vector(10, WaitForFrames{2})); });
    Event opened;
    start("", [&] { yield_(opened); });
    opened.set();

    const auto all = scheduler.snapshot();
    BOOST_TEST(all.at(0).waiting_for == "the next frame");
    BOOST_TEST(all.at(1).frames_left.value() == 7);
    BOOST_TEST(all.at(2).waiting_for == "phase EndOfFrame");
    BOOST_TEST(all.at(3).waiting_for == "a polled condition");
    BOOST_TEST(all.at(4).waiting_for == "an Event or 3 s of unscaled time");
    BOOST_TEST(all.at(5).waiting_for == "coroutine #1 \"a\" and an Event");
    BOOST_TEST(all.at(5).waits_on == std::vector{first.id()});
    BOOST_TEST(all.at(6).waiting_for.ends_with("2 frames or 2 more"));
    BOOST_TEST(all.at(7).waiting_for == "its turn: it has been woken");
}

BOOST_AUTO_TEST_CASE(calls_that_take_no_source_location_are_found_by_their_addresses,
                     *boost::unit_test::enable_if<has_symbols>()) {
    Owner owner;
    owner.register_coroutine("named", descend);
    BOOST_TEST(left.try_lock());
    const int line = __LINE__;
    scheduler.start_coroutine(descend, 1);
    owner.start_coroutine("named", 1);
    owner.start_locked({"door"}, enter_castle);
    start("", [this] { const std::scoped_lock lock(left); });
    start("", [this] { after_call = static_cast<int>(race(enter_castle, event)); });

    const auto all = scheduler.snapshot();
    BOOST_TEST_REQUIRE(all.size() == 6U);
    for (std::size_t index = 0; index < 3; ++index) check_line(all[index].started_at, line + 1 + int(index));
    check_line(all[3].waiting_at, line + 4);
    check_line(all[4].waiting_at, line + 5);
    check_line(all[5].started_at, line + 5);
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(the_high_water_mark_remembers_a_deep_call_and_looking_does_not_move_it) {
    start("shallow", enter_castle);
    start("deep", [] {
        descend_to(static_cast<const char*>(__builtin_frame_address(0)) - 100'000);
        yield_(100.0);
    });
    tick(601, 1.0 / 61);
    start("shallow", enter_castle);
    tick(20);
    const auto before = scheduler.snapshot();
    BOOST_TEST(before.at(0).stack_high_water > 100'000U);
    BOOST_TEST(before.at(0).stack_high_water < 140'000U);
    BOOST_TEST(before.at(1).stack_high_water < 40'000U);
    BOOST_TEST(dump_has({"deep", "KiB used of"}));
    BOOST_TEST(scheduler.snapshot().at(0).stack_high_water == before.at(0).stack_high_water);
}

BOOST_AUTO_TEST_CASE(a_dump_names_each_call_and_leaves_the_coroutine_as_it_was) {
    const auto script = start("line\nbreak", [] { descend(5); });
    BOOST_TEST(dump_has({"1 coroutine in frame 0", "#1 \"line\\u000abreak\"", "10 s of game time"}));
    if (has_symbols) BOOST_TEST(dump_has({"::swing_door", "::enter_castle", "::descend", "times)"}));
    BOOST_TEST(dump().find("weft::detail") == std::string::npos, dump());
    BOOST_TEST(finish(script) == 600U);
}

BOOST_AUTO_TEST_CASE(a_stack_that_is_nearly_full_can_be_dumped_and_a_long_one_is_cut) {
    const auto script = start("full", [this] {
        const std::size_t size = scheduler.snapshot()[0].stack_size;
        descend_to(static_cast<const char*>(__builtin_frame_address(0)) - size +
                   (sanitized ? 20'000 : 8'000));
    });
    BOOST_TEST(dump_has({"full", "    ...\n"}));
    if (has_symbols) BOOST_TEST(dump_has({"::swing_door", "::descend_to"}));
    BOOST_TEST(finish(script) == 600U);
}

BOOST_AUTO_TEST_CASE(a_call_stack_goes_on_from_a_generator_to_its_driver) {
    const auto script = start("driver", [] {
        Generator<int> outer([](Generator<int>::Yield&) {
            Generator<int> inner([](Generator<int>::Yield& yield) {
                yield(1);
                enter_castle();
            });
            drain(inner);
            after_call = 6;
        });
        drain(outer);
    });
    BOOST_TEST(dump_has({"driver", "10 s"}));
    if (has_symbols) BOOST_TEST(dump_has({"::swing_door", "::drain", "operator()", "::drain"}));
    BOOST_TEST(finish(script) == 600U);
}

BOOST_AUTO_TEST_CASE(a_coroutine_or_a_predicate_may_take_the_dump) {
    start("sleeper", enter_castle);
    start("outer", [this] {
        start("inner", [this] {
            BOOST_TEST(dump_has({"10 s", "\"outer\" [running]", "\"inner\" [running]"}));
        });
    });
    run([this] { yield_(WaitUntil{[this] { return bool(dump_has({"sleeper", "#4 [running]"})); }}); });
}

BOOST_AUTO_TEST_CASE(a_cycle_of_locks_is_pointed_out_with_those_who_wait_for_it) {
    const auto first = start("a", [this] { lock_both(left, right); });
    start("b", [this] { lock_both(right, left); });
    start("behind", [&] { yield_(first); });
    start("free", enter_castle);
    BOOST_TEST(deadlocks() == "----");
    tick();
    BOOST_TEST(deadlocks() == "DDD-");
    BOOST_TEST(
        dump_has({"deadlock, a cycle of waits: #1 \"a\" -> #2 \"b\" -> #1 \"a\"\n\n", "a Mutex held by #2"}));
}

BOOST_AUTO_TEST_CASE(a_cycle_is_a_deadlock_only_if_it_has_no_way_out) {
    const auto with = [this](auto wait_for) {
        Coroutine<> second;
        const auto first = start("", [&] {
            yield_();
            wait_for(second);
        });
        second = start("", [&] { yield_(first); });
        tick();
        std::string marks = deadlocks();
        scheduler.stop_all_coroutines();
        return marks;
    };
    BOOST_TEST(with([](auto& other) { yield_(other); }) == "DD");
    BOOST_TEST(with([this](auto& other) { race(other, event); }) == "--");
    BOOST_TEST(with([this](auto& other) { when_all(other, event); }) == "DD");
    BOOST_TEST(with([](auto& other) { with_timeout(5, other); }) == "--");
    BOOST_TEST(with([](auto& other) { with_timeout(std::numeric_limits<double>::infinity(), other); }) ==
               "DD");
    BOOST_TEST(with([](auto& other) { race(other, enter_castle); }) == "---");
    BOOST_TEST(with([](auto& other) { race(other, [&] { yield_(other); }); }) == "DDD");
}

BOOST_AUTO_TEST_CASE(looking_from_another_thread_is_refused) {
    tick();
    std::thread([this] {
        BOOST_CHECK_THROW((void)scheduler.snapshot(), UsageError);
        BOOST_CHECK_THROW((void)dump(), UsageError);
        BOOST_CHECK_THROW(scheduler.start_trace(), UsageError);
    }).join();
}

BOOST_AUTO_TEST_SUITE_END()
