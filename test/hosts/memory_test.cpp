// A scheduler on the game's own allocators.

#include "support/fixture.hpp"
#include "support/game_memory.hpp"

#ifdef __linux__
#include "support/child_process.hpp"
#endif

#include <array>
#include <set>

using namespace weft;
using namespace weft::test;

namespace {

struct Resources {
    Resources() = default;
    Resources(const Resources&) = delete;
    Resources& operator=(const Resources&) = delete;
    ~Resources() { BOOST_TEST(heap.bytes + stacks.bytes == 0U); }

    GameMemory heap;
    GameMemory stacks;
};

struct Budgeted : Resources, Fixture {
    Budgeted() : Fixture({.stack_size = 65536, .memory = &heap, .stack_memory = &stacks}) {}
};

void use_stack(std::size_t pages) {
    std::array<volatile char, 4096> page{};
    page[pages] = 1;
    pages > 1 ? use_stack(pages - 1) : yield_(1e9);
    page[1] = page[0];
}

struct alignas(128) Wide : Behaviour {
    std::array<char, 5000> bulk{};
};

struct Pooled : Behaviour {
    static void* operator new(std::size_t size) { return ++live, ::operator new(size); }
    static void operator delete(void* object) noexcept { --live, ::operator delete(object); }

    static inline int live = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(game_memory, Budgeted)

BOOST_AUTO_TEST_CASE(memory_use_is_what_the_resources_have_given) {
    for (int count = 0; count != 20; ++count) start_coroutine([] { yield_(1.0); });
    const std::size_t for_scripts = stacks.bytes;
    Generator<int> numbers([](Generator<int>::Yield& yield) { yield(1); });
    numbers.move_next();
    const MemoryUse use = scheduler.memory_use();
    BOOST_TEST(use.heap_bytes == heap.bytes);
    BOOST_TEST((use.stack_bytes == stacks.bytes && stacks.requests == 21U && stacks.bytes > for_scripts));
    BOOST_TEST(
        (use.stack_bytes_touched >= std::size_t{21} * 4096 && use.stack_bytes_touched <= use.stack_bytes));
    tick(61);
    scheduler.trim();
    BOOST_TEST(scheduler.memory_use().stack_bytes == use.stack_bytes - for_scripts);
}

BOOST_AUTO_TEST_CASE(memory_use_counts_without_resources_too) {
    Scheduler plain;
    const MemoryUse before = plain.memory_use();
    plain.start_coroutine(use_stack, sanitized ? 1 : 30);
    const MemoryUse after = plain.memory_use();
    BOOST_TEST((before.heap_bytes > 0 && before.stack_bytes == 0U && after.heap_bytes > before.heap_bytes));
    BOOST_TEST(
        (after.stack_bytes > plain.options().stack_size && after.stack_bytes_touched < after.stack_bytes));
    BOOST_TEST(after.stack_bytes_touched >= (sanitized ? 1U : 30U) * 4096);
}

BOOST_AUTO_TEST_CASE(what_outlives_the_scheduler_gives_its_memory_back_when_it_goes) {
    const auto script = start_coroutine([] { return std::array<int, 100>{7}; });
    Owner owner;
    owner.set_name("a name that is too long for a small string");
    const BehaviourRef<Wide> wide = scheduler.spawn<Wide>();
    BOOST_TEST(reinterpret_cast<std::uintptr_t>(wide.get()) % 128 == 0U);
    Generator<int> numbers([](Generator<int>::Yield& yield) { yield(1), yield(2); });
    numbers.move_next();
    destroy_scheduler();
    BOOST_TEST((script.value()[0] == 7 && numbers.move_next() && numbers.current() == 2 && heap.bytes != 0));
}

BOOST_AUTO_TEST_CASE(a_behaviour_is_in_the_games_memory_unless_its_class_allocates_it) {
    const std::size_t before = heap.bytes;
    auto wide = scheduler.create<Wide>();
    BOOST_TEST(heap.bytes > before + sizeof(Wide));
    auto pooled = scheduler.create<Pooled>();
    BOOST_TEST(Pooled::live == 1);
    wide.reset(), pooled.reset();
    BOOST_TEST((Pooled::live == 0 && heap.bytes < before + sizeof(Wide)));
}

BOOST_AUTO_TEST_CASE(a_refusal_is_a_limit_error_that_harms_no_running_script) {
    const auto running = start_coroutine([] { yield_(0.5); });
    for (GameMemory* spent : {&heap, &stacks}) {
        spent->refuses = [] { return true; };
        BOOST_CHECK_EXCEPTION(start_coroutine([] {}), LimitError, says("memory resource refused"));
        spent->refuses = nullptr;
    }
    BOOST_TEST((finish(running) == 30U && running.status() == Status::Finished));
}

BOOST_AUTO_TEST_CASE(channels_and_subscriptions_keep_their_items_in_the_resource_that_they_are_given) {
    GameMemory items;
    {
        Channel<int> channel(100, &items);
        Signal<int> signal;
        BOOST_TEST((channel.try_send(1) && items.bytes != 0));
        auto all = signal.subscribe(&items);
        auto latest = signal.subscribe(2, &items);
        items.refuses = [] { return true; };
        BOOST_CHECK_THROW(signal.emit(5), LimitError);
        items.refuses = nullptr;
        signal.emit(6);
        BOOST_TEST((all.try_receive() == 6 && latest.try_receive() == 6));
    }
    BOOST_TEST(items.bytes == 0U);
}

BOOST_AUTO_TEST_CASE(a_used_block_does_not_count_as_a_deep_stack) {
    alignas(4096) static std::array<char, std::size_t{1} << 20> arena;
    arena.fill(1);
    std::pmr::monotonic_buffer_resource used(arena.data(), arena.size());
    Scheduler other({.stack_memory = &used});
    other.start_coroutine([] { yield_(); });
    BOOST_TEST(other.snapshot()[0].stack_high_water < 32U * 1024);
}

BOOST_AUTO_TEST_CASE(a_resource_that_gives_null_or_misaligned_memory_is_refused) {
    struct Careless : std::pmr::memory_resource {
        void* do_allocate(std::size_t /*size*/, std::size_t /*alignment*/) override {
            return ++blocks_out, answer;
        }
        void do_deallocate(void* /*block*/, std::size_t /*size*/, std::size_t /*alignment*/) override {
            --blocks_out;
        }
        [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
            return this == &other;
        }

        void* answer = nullptr;
        int blocks_out = 0;
    } careless;
    Scheduler scheduler({.stack_memory = &careless});
    alignas(32) std::array<std::byte, 32> bytes{};
    careless.answer = &bytes[16];
    BOOST_CHECK_EXCEPTION(scheduler.start_coroutine([] {}), UsageError, says("alignment"));
    BOOST_TEST(careless.blocks_out == 0);
    if (sanitized) return;  // UBSan refuses the null itself.
    careless.answer = nullptr;
    BOOST_CHECK_EXCEPTION(scheduler.start_coroutine([] {}), LimitError, says("gave null"));
}

BOOST_FIXTURE_TEST_CASE(stacks_from_the_game_have_staggered_tops, Budgeted) {
    std::set<std::uintptr_t> places_in_a_page;
    for (int n = 0; n < 32; ++n) {
        start_coroutine([&] {
            places_in_a_page.insert(reinterpret_cast<std::uintptr_t>(WEFT_FRAME_ADDRESS()) % 4096);
            yield_();
        });
    }
    BOOST_TEST(places_in_a_page.size() == 32U);
}

#ifdef __linux__
BOOST_AUTO_TEST_CASE(a_stack_from_the_game_is_guarded, *boost::unit_test::enable_if<!sanitized>()) {
    const auto write_at = [](std::ptrdiff_t offset) {
        return in_child_process([=] {
                   start_coroutine([=] { static_cast<volatile char*>(current_stack().low)[offset] = 1; });
                   return 0;
               })
            .status;
    };
    BOOST_TEST((write_at(0) == 0 && write_at(-1) == -SIGSEGV && write_at(-60'000) == -SIGSEGV));
}
#endif

BOOST_FIXTURE_TEST_CASE(a_trim_after_a_crowd_gives_back_its_room_and_disturbs_no_wait, Fixture) {
    start_coroutine([&] { yield_(0.1), mark("seconds"); });
    start_coroutine([&] { race(WaitForFrames(6), WaitForSeconds<>(9)), mark("race"); });
    start_coroutine([&] { yield_(6), mark("frames"); });
    start_coroutine([&] { yield_(3), yield_(), mark("plain"); });
    const auto crowd = [&] {
        for (int count = 0; count != 2000; ++count)
            start_coroutine([] { race(WaitForFrames(1), WaitForSeconds<>(0.06)); });
    };
    scheduler.trim();
    const std::size_t before = scheduler.memory_use().heap_bytes;
    crowd();
    tick(3);
    scheduler.trim();
    BOOST_TEST(scheduler.memory_use().heap_bytes < before + 100'000);
    crowd();
    tick(3);
    BOOST_TEST(take_log() == "plain@4 race@6 frames@6 seconds@6");
}

BOOST_AUTO_TEST_SUITE_END()
