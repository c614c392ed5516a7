// With the game's resources given, a busy scheduler never calls operator new, from its first allocation to
// its last.

#include "faults/allocator.hpp"
#include "support/fixture.hpp"
#include "support/game_memory.hpp"

#include <weft/await.hpp>

#include <array>
#include <mutex>

namespace weft::test {
namespace {

struct Patrol : Behaviour {
    void start() override { tween(x, 10, 0.2), destroy_after(0.1); }
    void update() override { ++frames; }

    double x = 0;
    int frames = 0;
};

// Gives how many of its parts went as they should.
int play_everything(Scheduler& scheduler, GameMemory& memory, const std::string& long_name) {
    static const CoroutineLocal<std::array<int, 9>> local;
    const Phase added = scheduler.add_phase(long_name);
    Channel<int> channel(2, &memory);
    Signal<int> signal;
    Mutex mutex;
    Owner level;
    Owner child;
    int right = 0;

    level.set_name(long_name);
    child.set_parent(level);
    level.register_coroutine(
        long_name, [&right](const std::array<int, 9>& numbers) { right += numbers[0], yield_(9.0); });
    for (int count = 0; count != 20; ++count) {
        scheduler.spawn<Patrol>();
        level.start_coroutine(long_name, std::array<int, 9>{1});
        child.start_locked({"lock"}, [&] { local.get()[0] = 1, when_all([&] { right += local.get()[0]; }); });
        child.start_coroutine([&] {
            const std::scoped_lock lock(mutex);
            yield_(WaitForLateUpdate{}), yield_(WaitUntil([] { return true; })), channel.send(1);
        });
    }
    child.start_coroutine([&] {
        for (const int item : channel) right += item;
    });
    child.start_coroutine([&] {
        auto kept = signal.subscribe(&memory);
        right += signal.next();
        right += signal.next();
        right += kept.receive().value_or(0);
    });
    signal.emit(1), signal.emit(1);
    const auto scene = start_coroutine([&] {
        constexpr auto brief = [] { yield_(0.05); };
        std::array<void (*)(), 5> arms{};
        arms.fill(brief);
        when_all(arms);
        race(brief, WaitForPhase(added), WaitForFrames(9), WaitForSeconds<FixedTime>(1));
        static_cast<void>(
            run_while([] { return true; }, [] { static_cast<void>(with_timeout(0.1, wait_for_ever)); }));
        for (const int number :
             Generator<int>([](Generator<int>::Yield& yield) { yield(1), yield_(), yield(1); }))
            right += number;
        await(start_coroutine(brief));
        return std::array<int, 9>{1};
    });
    scene.on_done([&] { right += scene.value()[0]; });
    for (int frame = 0; frame != 90; ++frame) {
        if (frame == 3) level.pause(), scene.skip();
        if (frame == 6)
            level.resume(), level.set_time_scale(2), right += level.stop_coroutine(long_name) ? 1 : 0;
        scheduler.tick(dt);
    }
    return right;
}

BOOST_AUTO_TEST_CASE(a_busy_scheduler_on_the_games_resources_never_calls_operator_new_and_gives_all_back) {
    const std::string long_name(40, 'x');
    GameMemory memory;
    const std::int64_t before = usage().allocations;
    int right = 0;
    {
        Scheduler scheduler({.memory = &memory, .stack_memory = &memory});
        const CurrentGuard current = scheduler.make_current();
        right = play_everything(scheduler, memory, long_name);
    }
    const std::int64_t made = usage().allocations - before;
    BOOST_TEST(made == 0);
    BOOST_TEST((right == 67 && memory.bytes == 0),
               right << " went right, and " << memory.bytes << " bytes are out");
}

}  // namespace
}  // namespace weft::test
