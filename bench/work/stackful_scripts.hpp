#pragma once

#include <cstdint>

#include "work/level.hpp"
#include "work/script.hpp"

namespace bench {

/// Hides a value from the optimiser, so that a recursion stays a chain of real calls.
template <class Value>
Value opaque(Value value) {
    asm volatile("" : "+r"(value));
    return value;
}

/// The scripts, for every contender that can wait from a plain function. `Self` offers next_frame(),
/// sleep(seconds), until(predicate), wait(signal), race(signal, seconds), spawn(body), and perhaps tween().
/// fork(Child&, body) starts a child for join(Child&), which must come before that child ends. Every
/// contender forces its waits inline, so that each is made from the script's own line.
template <class Self, class Signal>
struct StackfulScripts {
    static void busy(Self& self, std::uint32_t id) {
        for (;;) {
            self.next_frame();
            tally.add(id);
        }
    }

    static void afresh(Self& self, std::uint32_t id, int depth) {
        for (;;) tally.add(id + call_down(depth, [&self] { self.next_frame(); }));
    }

    static void timer(Self& self, std::uint32_t id) {
        const Actor who = actor(id);
        self.sleep(who.delay.seconds);
        for (;;) {
            tally.add(id);
            self.sleep(who.period.seconds);
        }
    }

    static void polled(Self& self, std::uint32_t id) {
        const Actor who = actor(id);
        keep_watch(self, who, who.delay.frames);
    }

    static void race(Self& self, std::uint32_t id, Signal* signal) {
        for (;;) {
            self.race(*signal, timeout_seconds(id));
            tally.add(signal->consume() ? id : 2 * id);
        }
    }

    static void level(Self& self, std::uint32_t id, Signal* cue) {
        Player<Self, Signal>(self, id, *cue).play();
    }

    static void instant(Self& /*self*/, std::uint32_t id) { tally.add(id); }

    static void brief(Self& self, std::uint32_t id) {
        self.next_frame();
        tally.add(id);
    }

    [[gnu::noinline]] static void guarded(Self& self, std::uint32_t id) {
        const Guard guard(id);
        for (;;) self.next_frame();
    }

    static void sleeper(Self& self, std::uint32_t id) {
        for (;;) {
            tally.add(id);
            self.sleep(sleeper_seconds + actor(id).period.seconds);
        }
    }

    static void due(Self& self, std::uint32_t id) {
        for (;;) {
            self.sleep(frame_seconds / 2);
            tally.add(id);
        }
    }

    static void woken(Self& self, std::uint32_t id, Signal* signal) {
        for (;;) {
            self.wait(*signal);
            tally.add(signal->consume() ? id : 0);
        }
    }

    static void tween(Self& self, std::uint32_t id) {
        double& value = tweened[id];
        if constexpr (requires { self.tween(value, id, sleeper_seconds); }) {
            self.tween(value, id, sleeper_seconds);
        } else {
            const double from = value;
            for (double time = 0; time < sleeper_seconds; time += frame_seconds) {
                value = from + (id - from) * (time / sleeper_seconds);
                self.next_frame();
            }
        }
    }

private:
    /// Runs `bottom` that many calls down, and returns the number of calls that it came back through.
    template <class Bottom>
    [[gnu::noinline]] static std::uint64_t call_down(int depth, Bottom bottom) {
        if (depth > 1) return opaque(call_down(depth - 1, bottom)) + 1;
        bottom();
        return 1;
    }

    static void keep_watch(Self& self, const Actor& who, std::uint64_t due) {
        for (;; due += who.period.frames) {
            self.until([due] { return frame_number >= due; });
            tally.add(who.id);
        }
    }
};

}  // namespace bench
