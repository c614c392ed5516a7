#pragma once

#include <weft/scheduling/launch.hpp>

namespace weft {

/// A function that can be started as a coroutine with these arguments, once they are copied or moved.
template <class F, class... Args>
concept Startable = !std::same_as<std::remove_cvref_t<F>, StartOptions> && detail::Callable<F, Args...>;

/// The ways to start a coroutine, which Scheduler and Owner share.
///
/// Each runs the function at once, up to its first wait, and returns a `Coroutine<R>`. The function and its
/// arguments are copied or moved, as by `std::thread`. Each throws LimitError past `max_coroutines`, or
/// if there is no memory for a stack.
class CoroutineStarter {
public:
    /// Starts `function()`.
    template <Startable F>
    auto start_coroutine(F&& function, SourceLocation where = SourceLocation::current()) {
        return detail::start(group(), {nullptr, where}, std::forward<F>(function));
    }

    /// Starts `function(a)`, `function(a, b)` or `function(a, b, c)`.
    template <class F, class A, class B = detail::NoArgument, class C = detail::NoArgument>
    requires(!detail::NameOrOptions<F> && detail::CallableWithSome<F, A, B, C>) auto start_coroutine(
        F&& function, A&& a, B&& b = B(), C&& c = C(), detail::CallerLocation where = {}) {
        return detail::start_with_some(group(), {nullptr, where.place}, std::forward<F>(function),
                                       std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
    }

    /// Starts `function(args...)`.
    template <class F, class... Args>
    requires(sizeof...(Args) > 3 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
        inline auto start_coroutine(F&& function, Args&&... args) {
        return detail::start(group(), {nullptr}, std::forward<F>(function), std::forward<Args>(args)...);
    }

    /// Starts `function()` with options.
    template <Startable F>
    auto start_coroutine(StartOptions options, F&& function,
                         SourceLocation where = SourceLocation::current()) {
        return detail::start(group(), {&options, where}, std::forward<F>(function));
    }

    /// Starts `function(a)`, `function(a, b)` or `function(a, b, c)` with options.
    template <class F, class A, class B = detail::NoArgument, class C = detail::NoArgument>
    requires(!detail::NameOrOptions<F> &&
             detail::CallableWithSome<F, A, B, C>) auto start_coroutine(StartOptions options, F&& function,
                                                                        A&& a, B&& b = B(), C&& c = C(),
                                                                        detail::CallerLocation where = {}) {
        return detail::start_with_some(group(), {&options, where.place}, std::forward<F>(function),
                                       std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
    }

    /// Starts `function(args...)` with options.
    template <class F, class... Args>
    requires(sizeof...(Args) > 3 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
        inline auto start_coroutine(StartOptions options, F&& function, Args&&... args) {
        return detail::start(group(), {&options}, std::forward<F>(function), std::forward<Args>(args)...);
    }

    /// @cond
    template <class F, class... Args>
    requires detail::NotStartable<F, Args...>
    auto start_coroutine(F&& /*function*/, Args&&... /*args*/) { return detail::refuse_start<F, Args...>(); }

    template <class F, class... Args>
    requires detail::NotStartable<F, Args...>
    auto start_coroutine(StartOptions /*options*/, F&& /*function*/, Args&&... /*args*/) {
        return detail::refuse_start<F, Args...>();
    }
    /// @endcond

protected:
    /// @cond
    explicit CoroutineStarter(detail::Group* group) noexcept : group_(group) {}
    [[nodiscard]] detail::Group& group() const { return group_ != nullptr ? *group_ : refuse_moved_from(); }

    detail::Group* group_;
    /// @endcond

private:
    friend detail::Group& detail::group_of(const CoroutineStarter&);

    [[noreturn]] static detail::Group& refuse_moved_from();
};

/// @cond
inline detail::Group& detail::group_of(const CoroutineStarter& starter) { return starter.group(); }
/// @endcond

/// Starts `function()` on the current scheduler and owner: those of the coroutine, callback, predicate,
/// posted function or `create()` under way; else the scheduler made current; else `Scheduler::instance()`.
template <Startable F>
auto start_coroutine(F&& function, SourceLocation where = SourceLocation::current()) {
    return detail::start(detail::current_group(), {nullptr, where}, std::forward<F>(function));
}

/// Starts `function(a)`, `function(a, b)` or `function(a, b, c)` on the current scheduler and owner.
template <class F, class A, class B = detail::NoArgument, class C = detail::NoArgument>
requires(!detail::NameOrOptions<F> && detail::CallableWithSome<F, A, B, C>) auto start_coroutine(
    F&& function, A&& a, B&& b = B(), C&& c = C(), detail::CallerLocation where = {}) {
    return detail::start_with_some(detail::current_group(), {nullptr, where.place}, std::forward<F>(function),
                                   std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

/// Starts `function(args...)` on the current scheduler and owner.
template <class F, class... Args>
requires(sizeof...(Args) > 3 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
    inline auto start_coroutine(F&& function, Args&&... args) {
    return detail::start(detail::current_group(), {nullptr}, std::forward<F>(function),
                         std::forward<Args>(args)...);
}

/// Starts `function()` on the current scheduler and owner with options.
template <Startable F>
auto start_coroutine(StartOptions options, F&& function, SourceLocation where = SourceLocation::current()) {
    return detail::start(detail::current_group(), {&options, where}, std::forward<F>(function));
}

/// Starts `function(a)`, `function(a, b)` or `function(a, b, c)` on the current scheduler and owner with
/// options.
template <class F, class A, class B = detail::NoArgument, class C = detail::NoArgument>
requires(!detail::NameOrOptions<F> && detail::CallableWithSome<F, A, B, C>) auto start_coroutine(
    StartOptions options, F&& function, A&& a, B&& b = B(), C&& c = C(), detail::CallerLocation where = {}) {
    return detail::start_with_some(detail::current_group(), {&options, where.place},
                                   std::forward<F>(function), std::forward<A>(a), std::forward<B>(b),
                                   std::forward<C>(c));
}

/// Starts `function(args...)` on the current scheduler and owner with options.
template <class F, class... Args>
requires(sizeof...(Args) > 3 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
    inline auto start_coroutine(StartOptions options, F&& function, Args&&... args) {
    return detail::start(detail::current_group(), {&options}, std::forward<F>(function),
                         std::forward<Args>(args)...);
}

/// @cond
template <class F, class... Args>
requires detail::NotStartable<F, Args...>
auto start_coroutine(F&& /*function*/, Args&&... /*args*/) { return detail::refuse_start<F, Args...>(); }

template <class F, class... Args>
requires detail::NotStartable<F, Args...>
auto start_coroutine(StartOptions /*options*/, F&& /*function*/, Args&&... /*args*/) {
    return detail::refuse_start<F, Args...>();
}
/// @endcond

}  // namespace weft
