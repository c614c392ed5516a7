// What the chains that quick_stop_test.py generates are made of, and the comparison that they go through.
#pragma once

#include <weft/scheduler.hpp>
#include <weft/yield.hpp>

#include <cstdio>

std::vector<int> effects;
bool waits = false;
int throws = 0;
int forced_unwinds = 0;

extern "C" {
int through_c(int (*next)(int), int n);
int through_c_with_cleanup(int (*next)(int), int n);
[[gnu::noinline]] void seen(int what) { effects.push_back(what); }

// The linker sends every throw through here.
[[noreturn]] void __real___cxa_throw(void* object, void* type, void (*destroy)(void*));
[[gnu::used]] void __wrap___cxa_throw(void* object, void* type, void (*destroy)(void*)) {
    ++throws;
    __real___cxa_throw(object, type, destroy);
}
int __real__Unwind_ForcedUnwind(void* exception, void* stop, void* argument);
[[gnu::used]] int __wrap__Unwind_ForcedUnwind(void* exception, void* stop, void* argument) {
    ++forced_unwinds;
    return __real__Unwind_ForcedUnwind(exception, stop, argument);
}
}

struct Note {
    int id;
    ~Note() { seen(id + 100 * std::uncaught_exceptions() + (std::current_exception() ? 1000 : 0)); }
};

struct CatchesItsOwn {
    int id;
    ~CatchesItsOwn() {
        try {
            const Note inner{id};
            throw 1;
        } catch (int) {
            --throws;
        }
    }
};

[[gnu::noinline]] int opaque(int value) noexcept {
    asm volatile("" : "+r"(value));
    return value;
}
[[gnu::noinline]] int mix(int a, int b, int c, int d, int e, int f) noexcept {
    return opaque(a + 3 * b + 7 * c + 13 * d + 29 * e + 59 * f);
}

// As many as there are registers that a call preserves.
#define SIX_VALUES(id)                                                                                \
    const int a = opaque(100 * (id) + n), b = opaque(a + 11), c = opaque(a + 23), d = opaque(a + 37), \
              e = opaque(a + 41), f = opaque(a + 53)

// It is inlined so that its members need no place in memory.
struct Keeps {
    int a, b, c, d, e, f;
    [[gnu::always_inline]] ~Keeps() { seen(mix(a, b, c, d, e, f)); }
};

struct Waits {
    int id;
    ~Waits() {
        if (waits) {
            const weft::Shield shield;
            weft::yield_();
        }
        const Note after{id};
    }
};

struct StopsAnother {
    int id;
    ~StopsAnother() {
        if (!waits) {
            seen(id + 100);
            return;
        }
        weft::start_coroutine([id = id] {
            const Note note{id};
            weft::yield_();
        }).stop();
    }
};

[[gnu::noinline]] int use(void* memory) noexcept {
    asm volatile("" : : "r"(memory) : "memory");
    return 0;
}
[[gnu::cold, gnu::noinline]] void rarely() noexcept { use(nullptr); }
[[gnu::noinline]] int many(int n, int a, int b, int c, int d, int e, int f, int g, int (*next)(int)) {
    return next(n) + a + b + c + d + e + f + g;
}

[[gnu::noinline]] int bottom(int n) {
    if (!waits) throw weft::StopSignal{};
    n % 2 == 0 ? weft::yield_() : weft::yield_(5.0);
    return 1;
}

// Fails, too, if hardly any stop was quick: the comparison would then prove nothing.
int compare(std::initializer_list<int (*)(int)> chains) {
    weft::Scheduler scheduler;
    int wrong = 0;
    int quick = 0;
    int cleanup_runs = 0;
    for (int n = 0; n < 2; ++n) {  // The second time, the answers are remembered ones.
        for (const auto chain : chains) {
            waits = false;
            try {
                chain(n);
            } catch (const weft::StopSignal&) {
            }
            const std::vector<int> thrown = std::exchange(effects, {});
            waits = true;
            const auto script = scheduler.start_coroutine([=] { chain(n); });
            const int before = throws;
            const std::size_t effects_before = effects.size();
            script.stop();
            for (int frame = 0; frame < 5 && !script.is_done(); ++frame) scheduler.tick(0.01);
            quick += throws == before ? 1 : 0;
            cleanup_runs += throws == before && effects.size() != effects_before ? 1 : 0;
            wrong += std::exchange(effects, {}) != thrown || !script.is_done() ? 1 : 0;
        }
    }
    std::printf("%zu stops, %d quick (%d with destructors), %d wrong\n", 2 * chains.size(), quick,
                cleanup_runs, wrong);
    const auto enough = static_cast<int>(chains.size() / 20);
    return wrong == 0 && forced_unwinds == 0 && std::uncaught_exceptions() == 0 &&
                   quick - cleanup_runs > enough && cleanup_runs > enough
               ? 0
               : 1;
}
