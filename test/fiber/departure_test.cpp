// The switch is made in the script's own frame, so it must be right in whatever the compiler puts around it.

#include "support/fixture.hpp"

#include <array>
#include <cstring>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(departure, Fixture)

#ifdef WEFT_DEPARTS

namespace {

using Two [[gnu::vector_size(16)]] = double;
using Four [[gnu::vector_size(32)]] = double;
using Eight [[gnu::vector_size(64)]] = double;

// Keeps a dozen vectors alive across each kind of wait, and gives the sum of their lanes.
template <class Lanes, bool Waits>
WEFT_ALWAYS_INLINE double stir(double seed, const Event& event, Mutex& mutex) {
    Lanes values[12];
    for (std::size_t n = 0; n < std::size(values); ++n) values[n] = Lanes{} + seed * static_cast<double>(n);
    for (int round = 0; round < 12; ++round) {
        if constexpr (Waits) {
            switch (round % 6) {
                case 0: yield_(); break;
                case 1: yield_(dt); break;
                case 2: yield_(event); break;
                case 3: yield_(WaitForLateUpdate{}); break;
                case 4: with_timeout(9, event); break;
                default: mutex.lock(), yield_(), mutex.unlock();
            }
        }
        for (std::size_t n = 0; n < std::size(values); ++n) values[n] += values[(n + 5) % std::size(values)];
    }
    double sum = 0;
    for (const Lanes& lanes : values) {
        for (std::size_t lane = 0; lane < sizeof(Lanes) / sizeof(double); ++lane) sum += lanes[lane];
    }
    return sum;
}

using Stir = double (*)(double, const Event&, Mutex&);

template <bool Waits>
double stir_sse(double seed, const Event& event, Mutex& mutex) {
    return stir<Two, Waits>(seed, event, mutex);
}
template <bool Waits>
[[gnu::target("avx2")]] double stir_avx2(double seed, const Event& event, Mutex& mutex) {
    return stir<Four, Waits>(seed, event, mutex);
}
template <bool Waits>
[[gnu::target("avx512f")]] double stir_avx512(double seed, const Event& event, Mutex& mutex) {
    return stir<Eight, Waits>(seed, event, mutex);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_function_with_a_wider_target_than_its_file_keeps_its_vectors) {
    Event event;
    Mutex mutex;
    const auto check = [&](Stir waiting, Stir straight) {
        std::array<Coroutine<double>, 5> scripts;
        double seed = 0;
        for (auto& script : scripts)
            script = start_coroutine(waiting, ++seed, std::ref(event), std::ref(mutex));
        for (int frame = 0; frame < 60; ++frame) event.pulse(), tick();
        seed = 0;
        for (const auto& script : scripts) BOOST_TEST(script.value() == straight(++seed, event, mutex));
    };
    check(stir_sse<true>, stir_sse<false>);
    if (__builtin_cpu_supports("avx2")) check(stir_avx2<true>, stir_avx2<false>);
    if (__builtin_cpu_supports("avx512f")) check(stir_avx512<true>, stir_avx512<false>);
}

BOOST_AUTO_TEST_CASE(a_first_half_switches_by_itself_if_any_instruction_comes_before_the_departure) {
    for (const char* name : {"a", "b"}) {
        start_coroutine([this, name] {
            for (int turn = 0; turn < 2; ++turn) {
                const detail::Departure to = detail::begin_frame_wait({});
                asm volatile("nop");
                if (!detail::depart(to)) detail::finish_wait();
                mark(to == 0 ? name : "departed");
            }
        });
    }
    tick(2);
    BOOST_TEST(take_log() == "a@1 b@1 a@2 b@2");
}

#endif

// The scheduler hands over through one cursor, whichever kind of wait is on each side.
BOOST_AUTO_TEST_CASE(woken_and_plain_waiters_hand_over_to_each_other_in_order) {
    Event event;
    for (const char* name : {"a", "b", "c"}) {
        start_coroutine([&, name] {
            for (;;) yield_(event), mark(name), yield_(), mark(name);
        });
    }
    event.pulse();
    tick(2);
    event.pulse();
    tick();
    BOOST_TEST(take_log() == "a@1 b@1 c@1 a@2 b@2 c@2 a@3 b@3 c@3");
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(the_list_for_the_next_frame_has_room_however_many_leave_it) {
    int turns = 0;
    for (int n = 0; n < 3; ++n) {
        start_coroutine([&] {
            for (;; ++turns) {
                for (int gone = 0; gone < 500; ++gone) start_coroutine([] { yield_(); }).stop();
                yield_();
            }
        });
    }
    tick(4);
    BOOST_TEST(turns == 12);
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_SUITE_END()
