// delay, Speed, tween_to, shake, punch, when_each, Signal<>, on_enable and on_disable.

#include "support/fixture.hpp"

#include <cmath>

namespace weft::test {
namespace {

struct Place {
    Place operator+(Place other) const { return {x + other.x, y + other.y}; }
    Place operator*(double by) const { return {x * by, y * by}; }

    double x, y;
};

struct Lamp : Behaviour {
    Lamp(Fixture& given, std::string called) : fixture(given), word(std::move(called)) {}
    Lamp(const Lamp&) = delete;
    Lamp& operator=(const Lamp&) = delete;
    ~Lamp() override { fixture.note("~" + word); }
    void on_enable() override { fixture.note("+" + word); }
    void on_disable() override { fixture.note("-" + word); }

    Fixture& fixture;
    std::string word;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(everyday_calls, Fixture)

BOOST_AUTO_TEST_CASE(delays_and_tweens_keep_time_at_any_frame_rate) {
    for (const double rate : {30.0, 60.0, 144.0}) {
        double x = 0;
        const double began = scheduler.clocks().time;
        const Coroutine<> script = start_coroutine([&] {
            for (int letter = 0; letter != 150; ++letter) delay(0.009);
            for (int trip = 0; trip != 50; ++trip) tween(x, 1 - x, Speed{9}), delay(0.07);
        });
        while (!script.is_done()) scheduler.tick(1 / rate);
        const double late = scheduler.clocks().time - began - (1.35 + 50 * (1.0 / 9 + 0.07));
        BOOST_TEST((late > -1e-6 && late < 1 / rate), late);
    }
}

BOOST_AUTO_TEST_CASE(each_follows_pause_time_scale_skip_and_stop) {
    double x = 0;
    const std::function<void()> seconds[] = {
        [] { delay(1); },
        [&] { tween(x, x + 3, Speed{3}); },
        [&] {
            tween_to(
                x, [] { return 9; }, 1);
        },
        [&] {
            for (const double by : shake(1)) x = by;
        },
        [&] {
            for (const double by : punch(1)) x = by;
        },
        [] {
            for (const std::size_t index : when_each({start_coroutine([] { delay(1); })}))
                BOOST_TEST(index == 0U);
        },
    };
    for (const auto& second : seconds) {
        Owner owner(scheduler);
        owner.set_time_scale(2);
        const Coroutine<> played = owner.start_coroutine(second);
        tick(10), owner.pause(), tick(50), owner.resume(), tick(19);
        BOOST_TEST(!played.is_done());
        tick();
        const Coroutine<> skipped = owner.start_coroutine(second);
        skipped.skip();
        const Coroutine<> stopped = owner.start_coroutine(second);
        stopped.stop();
        BOOST_TEST((played.status() == Status::Finished && skipped.status() == Status::Finished &&
                    stopped.status() == Status::Stopped));
    }
}

BOOST_AUTO_TEST_CASE(a_senseless_number_is_refused_and_an_older_tween_goes_on) {
    double x = 0;
    const Coroutine<bool> older = start_coroutine([&] { return tween(x, 1, 0.5); });
    run([&] {
        const double nan = std::nan("");
        for (const double bad : {0.0, -1.0, nan, HUGE_VAL}) {
            BOOST_CHECK_THROW(tween(x, 5, Speed{bad}), std::invalid_argument);
            BOOST_CHECK_THROW(static_cast<void>(shake(1, {.frequency = bad})), std::invalid_argument);
        }
        BOOST_CHECK_THROW(delay(nan), std::invalid_argument);
        BOOST_CHECK_THROW(static_cast<void>(punch(nan)), std::invalid_argument);
        BOOST_CHECK_THROW(tween_to(
                              x, [=] { return nan; }, 1),
                          std::invalid_argument);
    });
    tick(30);
    BOOST_TEST((older.value() && x == 1));
}

BOOST_AUTO_TEST_CASE(a_loop_of_tweens_that_have_nowhere_to_go_does_not_freeze_the_game) {
    double x = 0;
    const Coroutine<> yoyo = start_coroutine([&] {
        for (;;) tween(x, 0, Speed{1}), delay(0);
    });
    yoyo.stop();
    BOOST_TEST(reported_once("everyday_test.cpp"));
}

BOOST_AUTO_TEST_CASE(a_vector_goes_at_its_speed_and_a_moving_target_is_met_exactly) {
    Place hero{0, 0};
    Place coin{-7, 3};
    int asked = 0;
    start_coroutine([&] { tween(hero, {3, 4}, Speed{10}), mark("hero"); });
    start_coroutine([&] {
        tween_to(
            coin, [&] { return ++asked, hero; }, 0.25),
            mark("coin");
    });
    tick(15);
    BOOST_TEST((coin.x == hero.x && coin.y == hero.y && std::abs(hero.x - 1.5) < 1e-9 && asked == 16));
    tick(15);
    BOOST_TEST(take_log() == "coin@15 hero@30");
    run([&] {
        tween_to(
            asked, [] { return 9.9; }, 0.1);
    });
    BOOST_TEST(asked == 10);
}

BOOST_AUTO_TEST_CASE(a_shake_and_a_punch_fade_within_one_and_repeat) {
    const auto values_of = [&](auto make) {
        std::vector<double> values;
        run([&] {
            for (const double by : make()) values.push_back(by);
        });
        BOOST_TEST((values.size() == 61U && values.back() == 0 && std::ranges::max(values) > 0.4 &&
                    std::ranges::min(values) < -0.4));
        for (std::size_t at = 0; at != values.size(); ++at)
            BOOST_TEST(std::abs(values[at]) <= 1 - static_cast<double>(at) / 60 + 1e-9);
        for (double& value : values) value = std::round(value * 1e6);
        return values;
    };
    const auto first = values_of([] { return shake(1, {.seed = 7}); });
    BOOST_TEST((first == values_of([] { return shake(1, {.seed = 7}); }) &&
                first != values_of([] { return shake(1); })));
    BOOST_TEST(values_of([] { return punch(1, {.frequency = 3}); })[5] == 916'667);
}

BOOST_AUTO_TEST_CASE(when_each_gives_them_as_they_end_and_those_that_end_together_in_order) {
    for (const int busy : {0, 9}) {
        run([&] {
            std::vector<Coroutine<>> handles(6);
            for (const auto& [index, frames] : {std::pair(3U, 2), {1U, 2}, {0U, 5}, {2U, 4}, {4U, 0}})
                handles[index] = start_coroutine([count = frames] { count != 0 ? yield_(count) : void(); });
            for (const std::size_t index : when_each(handles)) {
                note(std::to_string(index));
                if (busy != 0) yield_(busy);
            }
        });
        BOOST_TEST(take_log() == "4 5 1 3 2 0");
    }
}

BOOST_AUTO_TEST_CASE(when_each_takes_operations_and_no_handles) {
    std::array<Promise<int>, 3> promises;
    start_coroutine([&] {
        for (const std::size_t index : when_each(std::vector<Coroutine<>>())) note(std::to_string(index));
        const std::vector loads{promises[0].operation(), promises[1].operation(), promises[2].operation()};
        for (const std::size_t index : when_each(loads))
            note(std::to_string(loads[index].value())), yield_(3);
    });
    for (const unsigned index : {2U, 1U, 0U}) promises[index].set_value(static_cast<int>(index)), tick();
    tick(9);
    BOOST_TEST(take_log() == "2 1 0");
}

BOOST_AUTO_TEST_CASE(each_emit_of_a_signal_with_no_value_counts) {
    Signal<> pressed;
    auto presses = pressed.subscribe();
    start_coroutine([&] {
        pressed.next(), yield_(pressed), mark("twice");
        const bool again = with_timeout(2 * dt, pressed);
        mark(again ? "again" : "no more");
    });
    pressed.emit(), pressed.emit();
    tick(3);
    BOOST_TEST((take_log() == "twice@1 no more@3" && presses.size() == 2U));
}

BOOST_AUTO_TEST_CASE(a_behaviour_hears_when_it_begins_and_ceases_to_be_enabled_and_active) {
    Owner room(scheduler);
    BehaviourPtr<Lamp> lamp = scheduler.create<Lamp>(*this, "a");
    lamp->set_parent(room);
    lamp->set_enabled(false), room.set_active(false), lamp->set_enabled(true);
    BOOST_TEST(take_log() == "+a -a");
    room.set_active(true), room.set_active(true), lamp.reset();
    BOOST_TEST(take_log() == "+a -a ~a");
    {
        Owner cellar(scheduler);
        scheduler.spawn<Lamp>(*this, "b")->set_parent(cellar);
    }
    BOOST_TEST(take_log() == "+b -b ~b");
    scheduler.spawn<Lamp>(*this, "c");
    lamp = scheduler.create<Lamp>(*this, "d");
    destroy_scheduler();
    lamp.reset();
    BOOST_TEST(take_log() == "+c +d -c ~c -d ~d");
}

BOOST_AUTO_TEST_CASE(on_enable_may_destroy_its_behaviour_or_throw) {
    struct Mayfly : Lamp {
        using Lamp::Lamp;
        void on_enable() override { destroy(), note_and_fail(); }
        void note_and_fail() { fixture.note(word), throw std::runtime_error("gone"); }
    };
    BOOST_TEST((!scheduler.create<Mayfly>(*this, "a") && take_log() == "-a a ~a"));
    BOOST_TEST(reported_once("gone"));

    struct Flicker : Behaviour {
        void on_enable() override { set_enabled(false); }
        void on_disable() override { set_enabled(true); }
    };
    scheduler.spawn<Flicker>();
    BOOST_TEST(take_reports().find("undoing each other") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
