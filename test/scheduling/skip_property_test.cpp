// Generated scripts do the same things in the same order, whenever they are skipped and if they are not.

#include "support/fixture.hpp"

#include <bit>
#include <random>

using namespace weft;
using namespace weft::test;

namespace {

using Step = std::function<void()>;

// A script, and the world that it acts on. Its steps refer to it, so it stays where it is.
class Scene {
public:
    explicit Scene(unsigned seed) : random_(seed), script_(block(3)) {}
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;

    // It outlasts its children, since a skip ends with its root.
    void play() {
        script_();
        yield_(WaitUntil{[this] { return children_ == 0; }});
    }

    std::string effects;
    Owner* owner = nullptr;  // the script's

private:
    unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }
    double seconds() { return below(2) == 0 ? below(12) * dt : below(200) / 1000.0; }

    // The state depends on the order of effects, and on every clock that a script can read.
    void effect(int id, double value = 0) {
        for (const double part : {value, dial_, game_time(), delta_time(), unscaled_time()}) {
            state_ = state_ * 31 + std::bit_cast<std::uint64_t>(part);
        }
        effects +=
            std::to_string(id) + "@" + std::to_string(frame()) + ":" + std::to_string(state_ % 1000) + " ";
    }

    Step block(int depth) {
        std::vector<Step> steps(1 + below(3));
        for (Step& made : steps) made = depth == 0 || below(3) == 0 ? wait() : compound(depth - 1);
        return [this, steps, id = ++last_id_] {
            const OnExit leave([&] { effect(-id); });
            for (const Step& step : steps) {
                step();
                effect(id);
            }
        };
    }

    Step wait() {
        const double time = seconds();
        switch (below(13)) {
            case 0: return [] { yield_(); };
            case 1: return [frames = below(6)] { yield_(frames); };
            case 2: return [time] { yield_(time); };
            case 3: return [time] { yield_(WaitForSeconds<UnscaledTime>(time)); };
            case 4: return [time] { yield_(WaitForSeconds<FixedTime>(time)); };
            case 5: return [] { yield_(WaitForFixedUpdate{}); };
            case 6: return [] { yield_(WaitForLateUpdate{}); };
            case 7: return [] { yield_(WaitForEndOfFrame{}); };
            case 8:
                return [this, time] {
                    for (const double t : over(time, easing::out_quad)) effect(0, t);
                };
            case 9:
                return [time] {
                    for (const auto n : every(time / 2 + 0.005)) {
                        if (n == 3) break;
                    }
                };
            case 10:
                return [this, time, target = below(100)] {
                    const bool has_arrived = tween(dial_, target, time, easing::in_out_quad);
                    effect(0, has_arrived ? dial_ : -dial_);
                };
            case 11: return [this] { effect(0, static_cast<double>(race(WaitForFrames{1}, never_))); };
            default:
                return [this, time] {
                    effect(0, static_cast<double>(race(WaitForSeconds<>(time), WaitForFrames{4})));
                };
        }
    }

    Step compound(int depth) {
        const Step a = block(depth);
        const Step b = block(depth);
        const double time = seconds();
        switch (below(17)) {
            case 13:
            case 14:
            case 15:
            case 16: return [=, this, how = below(5), where = below(4)] { beside(how, where, a, b); };
            case 10: return [=, scale = 0.1 + below(4) * 0.5] { at_time_scale(scale, time, a); };
            case 11: return [=] { also_skipped(a, b); };
            case 12: return [=] { Owner().call(a); };
            case 0: return [=] { when_all(a, b, WaitForSeconds<>(time)); };
            case 1: return [=, this] { effect(0, static_cast<double>(race(a, b))); };
            case 2: return [=, this] { effect(0, with_timeout(2 * time, a) ? 1 : 0); };
            case 3: return [=] { side_by_side(a, [] {}); };
            case 4: return [=] { side_by_side(a, b); };
            case 5: return [=] { in_the_background(a, b); };
            case 6: return [=] { on_cue(a, b); };
            case 7: return [=] { on_condition(a, b); };
            case 8: return [=] { with_a_pause(a, b); };
            default:
                return [=] {
                    const NoSkip no_skip;
                    a();
                };
        }
    }

    Coroutine<> start_child(unsigned how, const Step& a) {
        ++children_;
        // The count falls when the last copy goes, even if the child never ran.
        const std::shared_ptr<int> counted(&children_, [](int* count) { --*count; });
        const auto child = [a, counted] { a(); };
        Coroutine<> started;
        switch (how) {
            case 0: return start_coroutine(child);
            case 1: return owner->start_coroutine(child);
            case 2: return start_coroutine({.deferred = true}, child);
            case 3: when_all([&] { started = owner->start_coroutine(child); }); return started;
            default: return start_coroutine([child] { yield_(), start_coroutine(child); });
        }
    }

    // Nothing waits for the child, wherever its handle is kept.
    void beside(unsigned how, unsigned where, const Step& a, const Step& b) {
        Coroutine<> local = start_child(how, a);
        const auto on_heap = std::make_unique<Coroutine<>>();
        if (where == 0) local = {};
        if (where == 1) handles_.push_back(std::exchange(local, {}));
        if (where == 2) *on_heap = std::exchange(local, {});
        b();
    }

    static void side_by_side(const Step& a, const Step& b) {
        const auto first = start_coroutine(a);
        const OnExit stop([&] { first.stop(); });
        b();
        first.join();
    }

    static void in_the_background(const Step& a, const Step& b) {
        Owner scope;
        scope.start_coroutine(a);
        b();
    }

    static void on_cue(const Step& a, const Step& b) {
        Event cue;
        when_all([&] { yield_(cue), b(); }, [&] { a(), cue.set(); });
    }

    static void on_condition(const Step& a, const Step& b) {
        bool done = false;
        when_all([&] { yield_(WaitUntil{[&] { return done; }}), b(); }, [&] { a(), done = true; });
    }

    static void with_a_pause(const Step& a, const Step& b) {
        Owner scope;
        const auto child = scope.start_coroutine(a);
        child.pause();
        b();
        child.resume();
        yield_(child);
    }

    static void at_time_scale(double scale, double seconds, const Step& a) {
        Scheduler::current().set_time_scale(scale);
        const OnExit restore([] { Scheduler::current().set_time_scale(1); });
        with_timeout<UnscaledTime>(seconds, a);
    }

    static void also_skipped(const Step& a, const Step& b) {
        Owner scope;
        const auto child = scope.start_coroutine(a);
        if (is_skipping()) child.skip();
        b();
        yield_(child);
    }

    std::mt19937 random_;
    std::uint64_t state_ = 0;
    double dial_ = 0;  // All tweens contend for it.
    Event never_;
    int last_id_ = 0;
    int children_ = 0;
    std::vector<Coroutine<>> handles_;
    Step script_;
};

struct Outcome {
    std::string effects;
    std::uint64_t real_frames;
};

// The skip comes after `frames` frames: at once, or from a coroutine in the next pass of `phase`.
Outcome play(unsigned seed, std::uint64_t frames, std::optional<Phase> phase) {
    Scene scene(seed);
    Fixture game;
    game.tick();
    Owner owner;
    scene.owner = &owner;
    Coroutine<> script;
    const auto skipper = [&] {
        yield_(WaitForPhase(*phase));
        script.skip();
    };
    script = owner.start_coroutine([&] { scene.play(); });
    for (; frames != 0 && !script.is_done(); --frames) game.tick();
    if (phase) {
        start_coroutine(skipper);
    } else {
        script.skip();
    }
    const std::uint64_t last = game.finish(script);
    script.value();
    // What is reported is that children have been left behind in a combinator, and that must be the same too.
    return {scene.effects + game.take_reports(), last};
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_script_has_the_same_effects_whichever_frame_it_is_skipped_in) {
    const std::optional<Phase> moments[] = {std::nullopt, Phase::FixedUpdate, Phase::Update,
                                            Phase::LateUpdate, Phase::EndOfFrame};
    const char* wanted = std::getenv("WEFT_SKIP_SCRIPTS");
    const unsigned long scripts = wanted != nullptr ? std::stoul(wanted) : sanitized ? 6 : 80;
    std::uint64_t frames_saved = 0;
    for (unsigned seed = 1; seed <= scripts; ++seed) {
        const Outcome unskipped = play(seed, ~std::uint64_t{0}, std::nullopt);
        for (std::uint64_t frames = 0; frames < unskipped.real_frames; frames += sanitized ? 7 : 1) {
            const std::size_t moment = (seed + frames) % std::size(moments);
            const Outcome skipped = play(seed, frames, moments[moment]);
            BOOST_TEST_REQUIRE(skipped.effects == unskipped.effects, "seed " << seed << ", frame " << frames
                                                                             << ", moment " << moment << "\n"
                                                                             << skipped.effects << "\n"
                                                                             << unskipped.effects);
            frames_saved += unskipped.real_frames - std::min(skipped.real_frames, unskipped.real_frames);
        }
    }
    BOOST_TEST(frames_saved > 20 * scripts);
}
