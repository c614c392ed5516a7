#pragma once

#include <weft/weft.hpp>

#include "work/contender.hpp"
#include "work/stackful_scripts.hpp"

namespace bench {

/// weft as its users get it: the public interface and the default options, so guarded 256 KiB stacks.
class WeftRuntime {
public:
    struct Signal {
        weft::Event event;

        bool consume() {
            const bool was_set = event.is_set();
            event.reset();
            return was_set;
        }
    };

    struct Self {
        using Child = weft::Coroutine<>;

        [[gnu::always_inline]] static void next_frame() { weft::yield_(); }
        [[gnu::always_inline]] static void sleep(double seconds) {
            weft::yield_(weft::WaitForSeconds<>(seconds));
        }
        template <class Predicate>
        [[gnu::always_inline]] static void until(Predicate predicate) {
            weft::yield_(weft::WaitUntil{predicate});
        }
        [[gnu::always_inline]] static void tween(double& value, double target, double seconds) {
            weft::tween(value, target, seconds);
        }
        [[gnu::always_inline]] static void wait(Signal& signal) { weft::yield_(signal.event); }
        [[gnu::always_inline]] static void race(Signal& signal, double seconds) {
            (void)weft::with_timeout(seconds, signal.event);
        }
        template <class Body>
        static void spawn(Body body) {
            weft::start_coroutine([body] { body(self); });
        }
        template <class Body>
        static void fork(Child& child, Body body) {
            child = weft::start_coroutine([body] { body(self); });
        }
        [[gnu::always_inline]] static void join(Child& child) { child.join(); }
    };
    using Handle = weft::Coroutine<>;

    /// weft's waits find their own coroutine, so all scripts can share one empty Self.
    static inline Self self;

    template <class Body>
    Handle spawn(Body body) {
        return scheduler_.start_coroutine([body] { body(self); });
    }

    void tick() { scheduler_.tick(frame_seconds); }
    static void set(Signal& signal) { signal.event.set(); }
    static void stop(Handle& coroutine) { coroutine.stop(); }
    static void settle() {}

private:
    weft::Scheduler scheduler_;
};

using WeftScripts = StackfulScripts<WeftRuntime::Self, WeftRuntime::Signal>;

}  // namespace bench
