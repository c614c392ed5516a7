#pragma once

// Handles to coroutines, and what a coroutine may ask about itself.

#include <weft/detail/departure.hpp>
#include <weft/detail/list.hpp>
#include <weft/detail/memory.hpp>
#include <weft/errors.hpp>
#include <weft/time.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace weft {

template <class T = void>
class Coroutine;

/// A line of the caller's source, for diagnostics. Functions take one as a last, defaulted parameter.
/// (`std::source_location` is missing from some compilers that weft supports.)
struct SourceLocation {
    const char* file = nullptr;  ///< Null if the place is unknown.
    int line = 0;                ///< Counted from 1.

    /// As a default argument, the place of the call.
    static constexpr SourceLocation current(const char* in_file = WEFT_CALLER_FILE(),
                                            int at_line = WEFT_CALLER_LINE()) noexcept {
        return {in_file, at_line};
    }
};

/// Keeps a coroutine or an owner paused while it lives. It can be moved, and may outlive either.
class PauseToken {
public:
    /// Holds nothing.
    PauseToken() noexcept = default;

    /// Lets go early.
    void release() noexcept { hold_.reset(); }

private:
    friend class Coroutine<>;
    friend class Owner;

    PauseToken(void* target, void (*let_go)(void*) noexcept) noexcept : hold_(target, let_go) {}

    std::unique_ptr<void, void (*)(void*) noexcept> hold_{nullptr, nullptr};
};

/// The size of a coroutine's or a generator's stack, unless you choose one. On the web all of it takes
/// memory, and it holds only the variables whose address is taken.
#ifdef __EMSCRIPTEN__
WEFT_PER_LIBRARY inline constexpr std::size_t default_stack_size = std::size_t{64} * 1024;
#else
WEFT_PER_LIBRARY inline constexpr std::size_t default_stack_size = std::size_t{256} * 1024;
#endif

/// How far a coroutine has come.
enum class Status {
    Running,   ///< Started and not yet done: running, waiting or paused.
    Finished,  ///< It returned, or called `yield_break()`.
    Failed,    ///< An exception left it.
    Stopped,   ///< It was stopped, or never ran.
};

namespace detail {

struct Result;
class OpenWait;

// Hears of the end of one coroutine, unless it is destroyed first.
struct DoneListener : Link<DoneListener> {
    virtual ~DoneListener() { unlink(); }

    // The coroutine must be live, and on this thread.
    void listen_to(const Coroutine<>& coroutine);
    virtual void on_done() = 0;
};

template <class F>
struct DoneCallback final : DoneListener, OnHeap {
    explicit DoneCallback(F&& given) : function(std::move(given)) {}

    void on_done() override {
        const std::unique_ptr<DoneCallback> self(this);
        function();
    }

    F function;
};

// Containers claim to be copyable whatever they hold, so their elements are asked too.
template <class T>
constexpr bool is_really_copyable() {
    if constexpr (requires {
                      typename T::first_type;
                      typename T::second_type;
                  }) {
        return is_really_copyable<typename T::first_type>() && is_really_copyable<typename T::second_type>();
    } else if constexpr (requires { requires !std::same_as<typename T::value_type, std::remove_cv_t<T>>; }) {
        return std::is_copy_constructible_v<T> && is_really_copyable<typename T::value_type>();
    } else {
        return std::is_copy_constructible_v<T>;
    }
}

// A temporary handle's value. It is moved out only if nobody else can see it, or there is no other way.
template <class T>
T take_value(T& value, bool shared) {
    if constexpr (is_really_copyable<T>()) {
        if (shared) return value;
    }
    return std::move(value);
}

}  // namespace detail

/// A cheap, copyable handle to a coroutine, whatever it returns.
///
/// Dropping it stops nothing. It stays safe to use after the coroutine and its scheduler are gone, and never
/// refers to another coroutine. It belongs to its scheduler's thread.
template <>
class Coroutine<void> {
public:
    /// A handle that is done, with status Stopped.
    Coroutine() noexcept = default;
    /// Refers to the same coroutine.
    Coroutine(const Coroutine& other) noexcept { attach(other.result_); }
    /// Leaves `other` as if default-made.
    Coroutine(Coroutine&& other) noexcept : result_(std::exchange(other.result_, nullptr)) {}
    /// Refers to the same coroutine.
    Coroutine& operator=(const Coroutine& other) noexcept;
    /// Leaves `other` as if default-made.
    Coroutine& operator=(Coroutine&& other) noexcept;
    /// If this is the last handle, an error that nobody has read is reported.
    ~Coroutine() {
        if (result_ != nullptr) detach();
    }

    /// How far it has come.
    [[nodiscard]] Status status() const noexcept;
    /// Whether it has ended, in whichever way.
    [[nodiscard]] bool is_done() const noexcept { return status() != Status::Running; }
    /// The name that it was started with, which may be empty.
    [[nodiscard]] std::string_view name() const noexcept;
    /// Its number in diagnostics, counted from 1 in each scheduler. 0 once it is done.
    [[nodiscard]] std::uint64_t id() const noexcept;

    /// Rethrows the coroutine's exception. Throws NoValue if it is still running or was stopped.
    void value() const { static_cast<void>(read(false)); }
    /// Waits for it to end, then does as `value()`. If `waits_are_cut_short()`, it may return before that.
    WEFT_ALWAYS_INLINE void join(SourceLocation where = SourceLocation::current()) const {
        wait(where).check_joined();
    }

    /// Has `function()` called once, when the coroutine ends in whichever way, or at once if it has. It is
    /// called on the scheduler's thread, in the order of these calls, and may do what `on_error` may. What it
    /// throws then goes to `on_error`.
    template <std::invocable F>
    void on_done(F function) const {
        if (is_done()) return static_cast<void>(function());
        (new (heap()) detail::DoneCallback<F>(std::move(function)))->listen_to(*this);
    }

    /// Throws StopSignal from the coroutine's wait, so that its destructors have run when this returns.
    /// One that is running, or inside a Shield, is stopped at its next unshielded wait instead. A stop
    /// overrides a pause. Returns false if it was already done.
    bool stop() const;

    /// Keeps it from being resumed. Its timers and frame counts keep what they have left.
    void pause() const;
    /// Undoes `pause()`. Holds, and a pause of its owner, still apply.
    void resume() const;
    /// Whether it is paused, by `pause()`, a hold, its owner, or the coroutine whose scope it is in.
    [[nodiscard]] bool is_paused() const noexcept;
    /// Pauses it for as long as the token lives. Holds are counted.
    [[nodiscard]] PauseToken hold() const;

    /// What `weft::own_time()` would give inside it now. Throws UsageError if it is done.
    [[nodiscard]] double own_time(ClockId clock) const;
    /// What `weft::own_frames()` would give inside it now. Throws UsageError if it is done.
    [[nodiscard]] std::uint64_t own_frames() const;

    /// Fast-forwards it through virtual frames, with those that it waits for and those that it has started on
    /// its own owner or in its scopes. What does not fit in a few milliseconds goes on in the next frames. If
    /// one of them is running, it all begins at the end of the frame.
    void skip() const;

    /// Whether both refer to the same coroutine.
    bool operator==(const Coroutine& other) const noexcept { return result_ == other.result_; }

    /// Waitable: true once it is done.
    [[nodiscard]] bool ready() const noexcept;
    /// Waitable: the waiter resumes in the pass in which this coroutine ends, however it ends.
    void park(detail::OpenWait wait) const;
    /// Waitable: the scheduler does it.
    void withdraw() const noexcept {}

protected:
    /// @cond
    // Returns a handle of its own, since this one may be reassigned or destroyed during the wait.
    [[nodiscard]] WEFT_ALWAYS_INLINE Coroutine wait(SourceLocation where) const {
        {
            Coroutine own = *this;
            detail::depart(own.begin_join(where));
            if (detail::finish_wait_unless_stopped() != WaitEnd::Stopped) return own;
        }
        throw_stop();
    }
    [[nodiscard]] void* read(bool needs_value) const;
    [[nodiscard]] bool is_shared() const noexcept;
    [[nodiscard]] bool holds_value() const noexcept;
    /// @endcond

private:
    friend struct detail::Result;
    template <class>
    friend class Coroutine;

    // For one that is live. Throws UsageError on another thread than its own.
    [[nodiscard]] detail::Heap* heap() const;
    detail::Departure begin_join(SourceLocation where) const;
    void check_joined() const;
    void attach(detail::Result* result) noexcept;
    void detach() noexcept;

    detail::Result* result_ = nullptr;
};

/// A handle to a coroutine that returns a T. It converts to `Coroutine<>`.
template <class T>
class Coroutine : public Coroutine<> {
public:
    /// Whether it has returned a value.
    [[nodiscard]] bool has_value() const noexcept { return holds_value(); }

    /// What the coroutine returned, alive as long as any handle to it. Rethrows its exception. Throws
    /// NoValue if it is still running, was stopped, or ended by `yield_break()`.
    T& value() const& { return *static_cast<T*>(read(true)); }
    /// The same by value, since the handle is about to go.
    T value() && { return detail::take_value(value(), is_shared()); }

    /// Waits for it to end, then gives `value()`.
    WEFT_ALWAYS_INLINE T& join(SourceLocation where = SourceLocation::current()) const& {
        return *static_cast<T*>(wait(where).read(true));
    }
    /// The same by value, since the handle is about to go.
    WEFT_ALWAYS_INLINE T join(SourceLocation where = SourceLocation::current()) && {
        T& result = join(where);
        return detail::take_value(result, is_shared());
    }
};

/// A handle to the calling coroutine. Throws UsageError outside one.
[[nodiscard]] Coroutine<> this_coroutine();

/// The name of the calling coroutine. Throws UsageError outside one.
[[nodiscard]] std::string_view this_coroutine_name();

/// Whether the caller is a coroutine, and so may wait. False in callbacks, observers and polled predicates.
[[nodiscard]] bool in_coroutine() noexcept;

/// Whether the calling coroutine has been told to stop, even if a Shield is putting that off. False outside
/// one.
[[nodiscard]] bool is_stopping() noexcept;

/// Whether the calling coroutine has been stopped by a destructor that cannot wait for it, a member Owner's
/// or the Scheduler's. Its waits in a Shield or during unwinding then return at once, so a loop around one
/// should end.
[[nodiscard]] bool waits_are_cut_short() noexcept;

/// Ends the innermost coroutine or generator body from any depth, unwinding its stack. It counts as
/// finished, with no value. Throws UsageError outside both.
[[noreturn]] void yield_break();

}  // namespace weft
