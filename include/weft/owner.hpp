#pragma once

#include <weft/detail/named_script.hpp>
#include <weft/detail/permits.hpp>
#include <weft/scheduler.hpp>

#include <optional>
#include <string>

namespace weft {

/// Options for `Owner::start_locked()`.
struct LockOptions {
    std::string id{};          ///< Coroutines with the same id on one owner run one at a time.
    double wait_seconds = 10;  ///< The most game time to spend in the queue. With 0, do not queue.
    bool replace = false;      ///< Stop the holder, and go next.
};

/// With `wait_seconds` 0, the lock was held. It is never reported to `on_error`.
class LockBusy : public Error {
public:
    using Error::Error;
};

/// `wait_seconds` passed in the queue for a lock.
class LockTimeout : public Error {
public:
    using Error::Error;
};

namespace detail {

struct NamedLock;

// Throws std::invalid_argument for options that make no sense.
void check(const LockOptions& options);

// The calling coroutine's place in one of its owner's locks.
class LockTicket final : Holding {
public:
    explicit LockTicket(const LockOptions& options);
    ~LockTicket() { leave(); }

    void acquire();

private:
    void on_given_up() noexcept override { leave(); }
    void leave() noexcept;

    const LockOptions& options_;
    NamedLock& lock_;
    // Every claim to a named lock is one of these.
    struct OwnClaim : Claim {
        using Claim::Claim;
        Coroutine<> coroutine = this_coroutine();
    } claim_;
};

// Waits for the child of Owner::call(). If the caller is stopped, so is the child, and this waits for that
// too.
WaitEnd await_call(const Coroutine<>& child);

// Whether the child finished or, if it returns something, that. Rethrows its error.
template <class R>
auto value_of_child(Coroutine<R>& child) {
    if (child.status() == Status::Failed) child.value();
    if constexpr (std::is_void_v<R>) {
        return child.status() == Status::Finished;
    } else {
        return child.has_value() ? std::optional<R>(std::in_place, std::move(child.value()))
                                 : std::optional<R>();
    }
}

}  // namespace detail

/// Owns coroutines: they stop when it is destroyed or deactivated, and follow its pause and time scale.
///
/// As a game object's member, declare it last, so that its coroutines unwind while the other members live.
/// Its destructor cannot wait: waits in a Shield, and those of the unwinding, return at once. It cannot move,
/// and so neither can the object, whose scripts may hold `this`. For a component, see MovableOwner.
///
/// As a local variable of a coroutine, it is a scope: its coroutines also follow that coroutine's pause, time
/// scale and skip, and its destructor waits, shielded, until they are through.
///
/// It may be destroyed by one of its own coroutines, which ends at its next wait, and may outlive its
/// scheduler. A start on it then, or while it is being stopped, runs nothing and gives a Stopped handle.
class Owner : public CoroutineStarter {
public:
    /// An owner on the current scheduler.
    Owner();
    /// An owner on `scheduler`.
    explicit Owner(Scheduler& scheduler);
    Owner(Owner&&) = delete;             // weft: keep the object in a unique_ptr, or use a MovableOwner.
    Owner& operator=(Owner&&) = delete;  // weft: keep the object in a unique_ptr, or use a MovableOwner.
    /// Stops its coroutines, and deactivates its descendants.
    ~Owner();

    /// A scope of the calling coroutine, wherever the object is: in a generator's body, say.
    [[nodiscard]] static Owner scope() { return Owner(AsScope()); }

    using CoroutineStarter::start_coroutine;

    /// Registers `function` to be started by name, replacing any other of that name. It must have one
    /// signature: a function, or a lambda with no `auto` parameter.
    template <class F>
    requires(!std::is_member_pointer_v<F>) void register_coroutine(const std::string& name, F function) {
        constexpr bool has_one_signature = requires { detail::parameters_of(function); };
        static_assert(has_one_signature,
                      "weft: register_coroutine needs a function with one signature. Wrap a std::bind or a "
                      "generic lambda in a lambda whose parameters have plain types.");
        if constexpr (has_one_signature)
            add_named(name, decltype(detail::parameters_of(function))::script(checked_state(),
                                                                              std::move(function)));
    }

    /// Registers a member function of the Behaviour that this is.
    template <std::derived_from<Owner> Self, class Function>
    requires(std::is_function_v<Function> &&
             !std::move_constructible<Self>) void register_coroutine(const std::string& name,
                                                                     Function Self::*function) {
        add_named(name, decltype(detail::parameters_of(function))::script(
                            checked_state(), std::bind_front(function, static_cast<Self*>(this))));
    }

    /// Starts a registered function. Throws UsageError for an unknown name, or unless the arguments have
    /// exactly the parameters' types; a string literal may stand for a string or string view, and
    /// `std::ref(x)` for a reference.
    template <std::convertible_to<std::string_view> Name, class... Args>
    WEFT_ALWAYS_INLINE Coroutine<> start_coroutine(const Name& name, Args&&... args) {
        return start_with_copies<std::decay_t<Args>...>(name, std::forward<Args>(args)...);
    }

    /// Starts a coroutine that first waits for the lock `options.id`, first come, first served. If it cannot
    /// have it, the function never runs, and the handle fails with LockBusy or LockTimeout. The lock passes
    /// on however its holder ends. The coroutine's name is the id.
    template <class F, class... Args>
    requires(Startable<F, Args...>) WEFT_ALWAYS_INLINE Coroutine<detail::Returned<F, Args...>> start_locked(
        LockOptions options, F&& function, Args&&... args) {
        detail::check(options);
        const auto run = [](const LockOptions& lock, detail::Stored<F> body, auto&&... values) {
            detail::LockTicket ticket(lock);
            ticket.acquire();
            return std::invoke(detail::Stored<F>(std::move(body)), std::forward<decltype(values)>(values)...);
        };
        return detail::start(state(), {.name = options.id}, run, std::move(options),
                             detail::stored(std::forward<F>(function)), std::forward<Args>(args)...);
    }

    /// Runs `function(args...)` as this owner's coroutine, and waits for it: the safe way to run another
    /// object's script. Gives true or, for a function that returns an R, a `std::optional<R>`.
    ///
    /// If this owner is or becomes inactive, or is destroyed, the function unwinds while the object still
    /// lives, and this gives false or nothing. If the caller is stopped, so is the function. Its error comes
    /// out of the call. It follows this owner's pause and time scale, not the caller's.
    template <class F, class... Args>
    requires(Startable<F, Args...>) WEFT_ALWAYS_INLINE auto call(F&& function, Args&&... args) {
        const bool admitted = admits_call();
        {
            Coroutine<detail::Returned<F, Args...>> child;
            if (admitted) {
                detail::start_into(child, state(), {nullptr, {}, detail::Role::Call},
                                   std::forward<F>(function), std::forward<Args>(args)...);
            }
            if (detail::await_call(child) != WaitEnd::Stopped) return detail::value_of_child(child);
        }
        throw_stop();
    }

    /// `coroutine.stop()`. Returns false, and does nothing, if it is not one of this owner's live coroutines.
    bool stop_coroutine(const Coroutine<>& coroutine);
    /// Stops all of its coroutines that have this name. Returns false if there were none.
    bool stop_coroutine(std::string_view name);
    /// Stops all of its coroutines, oldest first. It costs in proportion to their number.
    void stop_all_coroutines();
    /// How many of its coroutines have started and are not yet done.
    [[nodiscard]] std::size_t coroutine_count() const noexcept;

    /// Names it in error reports and diagnostics.
    void set_name(const std::string& name);
    /// The name that it was given, which may be empty.
    [[nodiscard]] std::string_view name() const noexcept;
    /// Its number in diagnostics, counted from 1 in each scheduler.
    [[nodiscard]] std::uint64_t id() const noexcept;

    /// Has it follow `parent`'s pause, time scale (multiplied by its own) and activity. Destroying the parent
    /// deactivates its descendants, deepest first, and destroys those that came from `Scheduler::spawn()`.
    /// Throws UsageError for a cycle, or a parent on another scheduler.
    void set_parent(Owner& parent);
    /// Has it follow no parent.
    void clear_parent();

    /// Deactivating stops its coroutines and callbacks, after those of its descendants. Starting on an
    /// inactive owner throws UsageError.
    void set_active(bool active);
    /// Whether it and its ancestors are active.
    [[nodiscard]] bool is_active() const noexcept;

    /// Pauses its coroutines and callbacks. One started meanwhile runs to its first wait.
    void pause();
    /// Undoes `pause()`. Holds still apply.
    void resume();
    /// Whether it is paused, by `pause()`, a hold, its parent, or the coroutine whose scope it is.
    [[nodiscard]] bool is_paused() const noexcept;
    /// Whether its own `pause()` is in force. This is what a game saves: a loaded script takes its holds
    /// again.
    [[nodiscard]] bool is_paused_itself() const noexcept;
    /// Pauses it for as long as the token lives. Holds are counted.
    [[nodiscard]] PauseToken hold();

    /// Multiplies the scheduler's time scale for its coroutines and callbacks: for their game-time waits,
    /// those under way too, and for `delta_time()` and `game_time()`. From 0 to a million.
    void set_time_scale(double scale);
    /// Its own time scale.
    [[nodiscard]] double time_scale() const noexcept;

private:
    friend class MovableOwner;
    struct AsScope {};

    explicit Owner(std::nullptr_t /*no_state*/) noexcept : CoroutineStarter(nullptr) {}
    explicit Owner(AsScope /*tag*/);
    void add_named(std::string_view name, detail::NamedScript::Shared script);
    template <class... Args>
    WEFT_ALWAYS_INLINE Coroutine<> start_with_copies(std::string_view name, Args... copies) {
        const std::initializer_list<detail::NamedArgument> arguments{
            {&detail::type_tag<Args>, std::addressof(copies)}...};
        return start_named(name, arguments.begin(), arguments.size());
    }
    Coroutine<> start_named(std::string_view name, const detail::NamedArgument* arguments, std::size_t count);
    [[nodiscard]] detail::OwnerState& checked_state() const;
    [[nodiscard]] bool admits_call() const;
    void dissolve() noexcept;
};

/// An Owner that can move, with its coroutines, its id and its place in a tree: for a component. Its scripts
/// do not move with the object around it, so they look that up after each wait, and never hold `this`.
class MovableOwner : public Owner {
public:
    /// An owner on the current scheduler.
    MovableOwner() = default;
    /// An owner on `scheduler`.
    explicit MovableOwner(Scheduler& scheduler) : Owner(scheduler) {}
    /// Takes over the coroutines. A scope that leaves its coroutine's stack becomes an ordinary owner.
    MovableOwner(MovableOwner&& other) noexcept : Owner(nullptr) { take_over(other); }
    /// Stops its own coroutines, and takes over the other's.
    MovableOwner& operator=(MovableOwner&& other) noexcept;
    /// As an Owner's.
    ~MovableOwner() = default;

private:
    void take_over(MovableOwner& other) noexcept;
};

}  // namespace weft
