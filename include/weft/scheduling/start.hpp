#pragma once

#include <weft/scheduling/coroutine.hpp>

#include <cstddef>
#include <functional>
#include <new>
#include <string>
#include <type_traits>

namespace weft {

/// Options for one coroutine.
struct StartOptions {
    std::string name{};          ///< For error reports and diagnostics.
    std::size_t stack_size = 0;  ///< In bytes; 0 for the scheduler's.
};

namespace detail {

struct Group;

// Where a coroutine's body leaves what it returns.
struct ValueSlot {
    alignas(16) std::byte small[16];
    void* value = nullptr;
    void (*destroy)(void*) noexcept = nullptr;
    bool begun = false;  // The function and its arguments have been copied.

    template <class T, class Make>
    void emplace(Make make) {
        if constexpr (sizeof(T) > sizeof(small)) {
            // Made first, so that a stop unwinds no further frame of weft's to free the memory.
            if constexpr (std::is_move_constructible_v<T>) {
                T made = make();
                value = new T(std::move(made));
            } else {
                value = new T(make());
            }
            destroy = [](void* at) noexcept { delete static_cast<T*>(at); };
        } else {
            value = ::new (static_cast<void*>(small)) T(make());
            if constexpr (!std::is_trivially_destructible_v<T>) {
                destroy = [](void* at) noexcept { static_cast<T*>(at)->~T(); };
            }
        }
    }
};

struct Launch {
    void (*body)(void* source, ValueSlot& slot);
    void* source;
    std::size_t footprint;  // of the copies that the body makes on its stack
    StartOptions* options;
    SourceLocation where;
};

// Starts a coroutine in `group`, or in the current one if that is null. Leaves `handle` alone if the group
// is being stopped.
void launch(Group* group, const Launch& request, Coroutine<>& handle);

// A copy as std::thread makes it. A type that cannot be copied may offer a stand-in through as_script().
template <class T>
auto stored(T&& value) {
    if constexpr (requires { std::forward<T>(value).as_script(); }) {
        return std::forward<T>(value).as_script();
    } else {
        return std::decay_t<T>(std::forward<T>(value));
    }
}

template <class F>
using Stored = decltype(stored(std::declval<F>()));

template <class F, class... Args>
using Returned = std::remove_cvref_t<std::invoke_result_t<Stored<F>, std::decay_t<Args>...>>;

template <class R, class F, class... Args>
void run_copies(ValueSlot& slot, F function, Args... args) {
    slot.begun = true;
    if constexpr (std::is_void_v<R>) {
        std::invoke(std::move(function), std::move(args)...);
    } else {
        slot.emplace<R>([&]() -> R { return std::invoke(std::move(function), std::move(args)...); });
    }
}

// The coroutine copies its function and arguments onto its own stack, before the caller's are gone.
// A variadic call cannot take a SourceLocation, so this and such callers are inlined: launch() then returns
// straight to the user's code, and that address tells diagnostics the place.
template <class F, class... Args>
WEFT_ALWAYS_INLINE inline Coroutine<Returned<F, Args...>> start(Group* group, StartOptions* options,
                                                                SourceLocation where, F&& function,
                                                                Args&&... args) {
    using R = Returned<F, Args...>;
    auto source = [&](ValueSlot& slot) {
        run_copies<R, Stored<F>, std::decay_t<Args>...>(slot, stored(std::forward<F>(function)),
                                                        std::forward<Args>(args)...);
    };
    const auto body = [](void* from, ValueSlot& slot) { (*static_cast<decltype(source)*>(from))(slot); };
    constexpr std::size_t footprint = (sizeof(Stored<F>) + ... + sizeof(std::decay_t<Args>));
    Coroutine<R> handle;
    launch(group, {body, &source, footprint, options, where}, handle);
    return handle;
}

}  // namespace detail

/// A function that can be started as a coroutine with these arguments, once they are copied or moved.
template <class F, class... Args>
concept Startable = !std::same_as<std::remove_cvref_t<F>, StartOptions> &&
                    std::is_invocable_v<detail::Stored<F>, std::decay_t<Args>...>;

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
        return detail::start(&group(), nullptr, where, std::forward<F>(function));
    }

    /// Starts `function()` with a name or a stack size.
    template <Startable F>
    auto start_coroutine(StartOptions options, F&& function,
                         SourceLocation where = SourceLocation::current()) {
        return detail::start(&group(), &options, where, std::forward<F>(function));
    }

    /// Starts `function(args...)`.
    template <class F, class... Args>
    requires(sizeof...(Args) > 0 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
        inline auto start_coroutine(F&& function, Args&&... args) {
        return detail::start(&group(), nullptr, {}, std::forward<F>(function), std::forward<Args>(args)...);
    }

    /// Starts `function(args...)` with a name or a stack size.
    template <class F, class... Args>
    requires(sizeof...(Args) > 0 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
        inline auto start_coroutine(StartOptions options, F&& function, Args&&... args) {
        return detail::start(&group(), &options, {}, std::forward<F>(function), std::forward<Args>(args)...);
    }

protected:
    /// @cond
    explicit CoroutineStarter(detail::Group* group) noexcept : group_(group) {}
    [[nodiscard]] detail::Group& group() const { return group_ != nullptr ? *group_ : refuse_moved_from(); }

    detail::Group* group_;
    /// @endcond

private:
    [[noreturn]] static detail::Group& refuse_moved_from();
};

/// Starts `function()` on the current scheduler and owner: those of the coroutine, callback, predicate,
/// posted function or `create()` under way; else the scheduler made current; else `Scheduler::instance()`.
template <Startable F>
auto start_coroutine(F&& function, SourceLocation where = SourceLocation::current()) {
    return detail::start(nullptr, nullptr, where, std::forward<F>(function));
}

/// Starts `function()` on the current scheduler and owner, with a name or a stack size.
template <Startable F>
auto start_coroutine(StartOptions options, F&& function, SourceLocation where = SourceLocation::current()) {
    return detail::start(nullptr, &options, where, std::forward<F>(function));
}

/// Starts `function(args...)` on the current scheduler and owner.
template <class F, class... Args>
requires(sizeof...(Args) > 0 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
    inline auto start_coroutine(F&& function, Args&&... args) {
    return detail::start(nullptr, nullptr, {}, std::forward<F>(function), std::forward<Args>(args)...);
}

/// Starts `function(args...)` on the current scheduler and owner, with a name or a stack size.
template <class F, class... Args>
requires(sizeof...(Args) > 0 && Startable<F, Args...>) WEFT_ALWAYS_INLINE
    inline auto start_coroutine(StartOptions options, F&& function, Args&&... args) {
    return detail::start(nullptr, &options, {}, std::forward<F>(function), std::forward<Args>(args)...);
}

}  // namespace weft
