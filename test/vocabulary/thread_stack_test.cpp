#include "support/fixture.hpp"

#include <memory>

namespace weft::test {

BOOST_FIXTURE_TEST_CASE(on_thread_stack_runs_a_function_there_from_anywhere, Fixture) {
    const auto address_now = [] { return reinterpret_cast<std::uintptr_t>(WEFT_FRAME_ADDRESS()); };
    [[maybe_unused]] const std::uintptr_t top = address_now();
    int calls = 0;
    const auto check = [&] {
        [[maybe_unused]] const std::uintptr_t there =
            on_thread_stack([&] { return ++calls, on_thread_stack(address_now); });
#if !defined(_WIN32) && !defined(__EMSCRIPTEN__)
        BOOST_TEST(top - there < 100'000U);
#endif
    };
    const auto in_generator = [](auto action) {
        Generator<int>([&](auto& /*yield*/) { action(); }).move_next();
    };
    const auto nested = [&] { check(), in_generator(check), start_coroutine(check); };
    const auto script = [&] {
        nested(), yield_(), nested(), on_thread_stack([&] { start_coroutine(nested); });
    };
    run(script);
    in_generator([&] { check(), run(script); });
    BOOST_TEST(calls == 19);
    run([&] {
        BOOST_TEST(*on_thread_stack([] { return std::make_unique<int>(3); }) == 3);
        BOOST_TEST(&on_thread_stack([&]() -> int& { return calls; }) == &calls);
        BOOST_CHECK_THROW(on_thread_stack([] { yield_(); }), UsageError);
    });
}

}  // namespace weft::test
