// The waits that have no counterpart among the peers. Each script goes round once in a step.
#include <array>
#include <mutex>
#include <random>

#include "contenders/stage.hpp"

namespace bench {
namespace {

constexpr double for_ever = 1e7;

template <Act turn>
void loop_each(Stage& stage) {
    stage.start_each([](Stage& in) {
        for (;; ++in.done) turn(in);
    });
}

template <class Extra, class... Args>
Extra& make_extra(Stage& stage, Args... args) {
    stage.extra = std::make_shared<Extra>(args...);
    return *static_cast<Extra*>(stage.extra.get());
}
template <class Extra>
Extra& extra(const Stage& stage) {
    return *static_cast<Extra*>(stage.extra.get());
}

void one_fixed_step(Stage& stage) { stage.scheduler.tick(stage.scheduler.options().fixed_delta_time); }

template <class Wait>
void wait_for(Stage& /*stage*/) {
    weft::yield_(Wait{});
}

void wait_for_added_phase(Stage& stage) {
    make_extra<weft::Phase>(stage, stage.scheduler.add_phase("Animation"));
    stage.start_each([](Stage& in) {
        for (const weft::WaitForPhase wait(extra<weft::Phase>(in));; ++in.done) weft::yield_(wait);
    });
}
void run_added_phase(Stage& stage) {
    stage.scheduler.begin_frame(frame_seconds);
    stage.scheduler.run(extra<weft::Phase>(stage));
    stage.scheduler.run(weft::Phase::EndOfFrame);
}

void keep_time(Stage& stage) {
    stage.start_each([](Stage& in) {
        for ([[maybe_unused]] const auto turn : weft::every(frame_seconds)) ++in.done;
    });
}

using Numbers = weft::Signal<int>;

void listen(Stage& stage) {
    make_extra<Numbers>(stage);
    stage.start_each([](Stage& in) {
        for (const Numbers& numbers = extra<Numbers>(in);;) in.done += numbers.next();
    });
}
void emit(Stage& stage) {
    extra<Numbers>(stage).emit(1);
    stage.tick();
}

void spin_under_condition(Stage& stage) {
    stage.start_each([](Stage& in) {
        weft::run_while([&in] { return in.count != 0; },
                        [&in] {
                            for (;; ++in.done) weft::yield_();
                        });
    });
}

void sweep(Stage& stage) {
    stage.start_each([](Stage& in) {
        for (const double t : weft::over(for_ever)) in.done += t > 0 ? 1 : 0;
    });
}

using Values = std::vector<double>;

// Each script has a value of its own, and `tenths` of a second for each tween, give or take a third.
template <class Clock, int tenths>
void tween_each(Stage& stage) {
    for (double& value : make_extra<Values>(stage, stage.count)) {
        const double seconds = tenths * (0.067 + 0.066 * static_cast<double>(stage.handles.size() % 61) / 60);
        stage.handles.push_back(stage.scheduler.start_coroutine([&value, seconds] {
            for (;;) weft::tween<Clock>(value, value + 1, seconds);
        }));
    }
}
// Looking at every value would cost as much as moving it, so each frame looks at another.
template <Act frame>
void move_values(Stage& stage) {
    const double& sample = extra<Values>(stage)[stage.scheduler.frame() % stage.count];
    const double before = sample;
    frame(stage);
    stage.done = sample > before ? stage.count : 0;
}

struct Counter : weft::Behaviour {
    explicit Counter(std::uint64_t& count) : done(count) {}
    void update() override { ++done; }

    std::uint64_t& done;
};
void spawn_counters(Stage& stage) {
    for (std::uint32_t n = 0; n < stage.count; ++n) stage.scheduler.spawn<Counter>(stage.done);
}

template <int frames, Act frame = one_frame>
void several(Stage& stage) {
    for (int n = 0; n < frames; ++n) frame(stage);
}

// What follows each wait differs, or the compiler could merge the lines into one.
volatile int last_line = 0;

template <int line>
void wait_at_line(Stage& stage) {
    for (;; ++stage.done) {
        weft::yield_();
        last_line = line;
    }
}
void wait_at_four_lines(Stage& stage) {
    constexpr std::array scripts{wait_at_line<0>, wait_at_line<1>, wait_at_line<2>, wait_at_line<3>};
    std::mt19937 random(stage.count);
    stage.start_each([&random, scripts](Stage& in) { scripts[random() % scripts.size()](in); });
}

void yield_twice(Stage& stage) {
    stage.start_each([](Stage& in) {
        for (;; ++in.done) {
            weft::yield_();
            last_line = 1;
            weft::yield_();
            last_line = 2;
        }
    });
}

void hear_then_yield(Stage& stage) {
    stage.start_each([](Stage& in) {
        for (;; ++in.done) {
            weft::yield_(in.event);
            weft::yield_();
        }
    });
}
void pulse(Stage& stage) {
    stage.event.pulse();
    stage.tick();
}

void sleep_then_yield(Stage& stage) {
    stage.start_each([](Stage& in) {
        for (;; ++in.done) {
            weft::yield_(frame_seconds / 2);
            weft::yield_();
        }
    });
}

using Mutexes = std::vector<weft::Mutex>;
constexpr int rivals = 8;

void hold_over_yield(Stage& stage) {
    make_extra<Mutexes>(stage, stage.count / rivals);
    stage.start_each([](Stage& in) {
        for (weft::Mutex& mutex = extra<Mutexes>(in)[in.handles.size() / rivals];; ++in.done) {
            const std::scoped_lock held(mutex);
            weft::yield_();
        }
    });
}

using Events = std::vector<weft::Event>;

void race_an_hour(Stage& stage) {
    make_extra<Events>(stage, stage.count);
    stage.start_each([](Stage& in) {
        for (weft::Event& own = extra<Events>(in)[in.handles.size()];;) {
            in.done += weft::with_timeout(3600, own) ? 1 : 0;
        }
    });
}
void pulse_each(Stage& stage) {
    for (weft::Event& each : extra<Events>(stage)) each.pulse();
    stage.tick();
}

constexpr auto one_frame_long = [] { weft::yield_(); };

void start_and_join(Stage& /*stage*/) { weft::start_coroutine(one_frame_long).join(); }
void finish_in_time(Stage& /*stage*/) {
    if (!weft::with_timeout(for_ever, one_frame_long)) throw std::logic_error("a timeout");
}
void time_out(Stage& stage) {
    if (weft::with_timeout(frame_seconds, [&] { weft::yield_(stage.event); }))
        throw std::logic_error("no timeout");
}
void wait_for_two(Stage& /*stage*/) { weft::when_all(one_frame_long, one_frame_long); }

}  // namespace

void enter_weft_waits(Catalogue& catalogue) {
    const auto add = [&catalogue](const char* name, const char* title, Act set, Act timed = one_frame) {
        enter_scene(catalogue, {name, title, {1'000}}, set, timed);
    };
    constexpr int endless = 100'000'000;
    add("four_sites", "A yield_(), with the scripts at four lines", wait_at_four_lines);
    add("yield_yield", "A yield_() and then another", yield_twice, several<2>);
    add("event_yield", "A wake by an Event, and then a yield_()", hear_then_yield, several<2, pulse>);
    add("due_yield", "A timer that is due, and then a yield_()", sleep_then_yield, several<2>);
    add("mutex_held", "A contended Mutex, held over a yield_()", hold_over_yield, several<rivals>);
    add("race_won", "A race that an Event always wins", race_an_hour, pulse_each);
    add("fixed_update", "A wait for FixedUpdate", loop_each<wait_for<weft::WaitForFixedUpdate>>,
        one_fixed_step);
    add("late_update", "A wait for LateUpdate", loop_each<wait_for<weft::WaitForLateUpdate>>);
    add("end_of_frame", "A wait for EndOfFrame", loop_each<wait_for<weft::WaitForEndOfFrame>>);
    add("added_phase", "A wait for a phase of the host's", wait_for_added_phase, run_added_phase);
    add("every", "A turn of every, due in each frame", keep_time);
    add("signal", "A wake by a Signal", listen, emit);
    add("run_while", "A yield_() under run_while", spin_under_condition);
    add("over", "A turn of over", sweep);
    add("tween_unscaled", "A frame of a tween, on unscaled time", tween_each<weft::UnscaledTime, endless>,
        move_values<one_frame>);
    add("tween_real", "A frame of a tween, on real time", tween_each<weft::RealTime, endless>,
        move_values<one_frame>);
    add("tween_fixed", "A step of a tween, on fixed time", tween_each<weft::FixedTime, endless>,
        move_values<one_fixed_step>);
    add("tween_chain", "A frame of a chain of tweens of about a second", tween_each<weft::GameTime, 10>,
        move_values<one_frame>);
    add("update", "A behaviour's update()", spawn_counters);
    add("join", "A start and a join", loop_each<start_and_join>);
    add("in_time", "A with_timeout of a function that finishes", loop_each<finish_in_time>);
    add("timeout", "A with_timeout of a function that times out", loop_each<time_out>);
    add("when_all", "A when_all of two functions", loop_each<wait_for_two>);
}

}  // namespace bench
