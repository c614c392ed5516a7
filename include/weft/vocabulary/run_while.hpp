#pragma once

#include <weft/vocabulary/arms.hpp>

namespace weft {

namespace detail {
WaitEnd run_while_true(bool (*test)(void*), void* predicate, ChildArm& child, SourceLocation where);
}

/// Runs `function` as a child for as long as `predicate()` is true. Gives whether it finished or, for a
/// function that returns an R, a `std::optional<R>`.
///
/// The predicate is asked before the function starts, before each resume of it or of its scopes' coroutines,
/// and once a frame while they sleep. Once it is false they are stopped, and run nothing but their unwinding.
/// It cannot wait, and what it throws comes out of the call.
template <std::invocable Predicate, class F>
requires detail::ChildFunction<std::remove_reference_t<F>>
auto run_while(Predicate&& predicate, F&& function, SourceLocation where = SourceLocation::current()) {
    {
        auto test = [&predicate] { return static_cast<bool>(predicate()); };
        const auto ask = [](void* state) { return (*static_cast<decltype(test)*>(state))(); };
        detail::Arm<std::remove_reference_t<F>> work(function);
        if (detail::run_while_true(ask, &test, work, where) != WaitEnd::Stopped)
            return detail::outcome_of(work.handle);
    }
    throw_stop();
}

}  // namespace weft
