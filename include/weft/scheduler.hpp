#pragma once

#include <weft/detail/list.hpp>
#include <weft/observer.hpp>
#include <weft/start.hpp>

#include <exception>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct CoroutineInfo;
struct OwnerInfo;
class Behaviour;
template <class T>
class BehaviourPtr;
template <class T>
class BehaviourRef;

namespace detail {
class Core;
struct BehaviourState;
}  // namespace detail

/// Options for a Scheduler. A senseless one makes its constructor throw `std::invalid_argument`.
struct SchedulerOptions {
    /// The length of a fixed step, in seconds of game time. At least 10 microseconds.
    double fixed_delta_time = 0.02;
    /// The most of one frame's `dt` that counts towards game time.
    double max_delta_time = 1.0 / 3;
    /// Each coroutine's stack, from 4 KiB to 1 GiB. It is address space: only touched pages cost memory.
    std::size_t stack_size = default_stack_size;
    /// The most coroutines that may be alive at once.
    std::size_t max_coroutines = 2'000'000;
    /// Gets each error that nobody read. If it is empty or throws, one message goes to stderr.
    std::function<void(const ErrorReport&)> on_error{};
    /// Hands background work to the host's job system. If it is empty, weft's own pool runs the work.
    std::function<void(std::function<void()>)> executor{};
    /// Where it allocates, for itself and for its coroutines, owners, behaviours, generators and combinators.
    /// It must outlive all of those, and their handles. Null stands for `operator new`.
    std::pmr::memory_resource* memory = nullptr;
    /// Where their stacks come from, one block for each. Null stands for the operating system.
    std::pmr::memory_resource* stack_memory = nullptr;
};

/// What a scheduler holds, in bytes. See `Scheduler::memory_use()`.
struct MemoryUse {
    std::size_t heap_bytes = 0;           ///< All that it has from SchedulerOptions::memory.
    std::size_t stack_bytes = 0;          ///< Its stacks, in use or kept for later, with their guards.
    std::size_t stack_bytes_touched = 0;  ///< The part of those that takes physical memory.
};

/// A scheduler's clocks, for a saved game. See `Scheduler::clocks()`.
struct ClockState {
    std::uint64_t frame = 0;   ///< As `Scheduler::frame()`.
    double time = 0;           ///< Game time.
    double unscaled_time = 0;  ///< The sum of every `dt`.
    double unstepped = 0;      ///< The game time that has passed since the last fixed step.

    /// Whether all four are the same.
    bool operator==(const ClockState&) const noexcept = default;
};

/// Makes a scheduler the current one on this thread while it lives. See `Scheduler::make_current()`.
class CurrentGuard : detail::Link<CurrentGuard> {
public:
    CurrentGuard(const CurrentGuard&) = delete;
    CurrentGuard& operator=(const CurrentGuard&) = delete;
    /// Takes the place of `other`.
    CurrentGuard(CurrentGuard&& other) noexcept;
    /// Guards may end in any order, and after their scheduler.
    ~CurrentGuard() { unlink(); }

private:
    friend class detail::Core;
    friend class detail::List<CurrentGuard>;
    friend class Scheduler;

    explicit CurrentGuard(std::uint32_t scheduler) noexcept;

    std::uint32_t scheduler_;
};

/// Runs coroutines, a frame at a time.
///
/// It and its handles belong to the first thread that ticks it or starts a coroutine on it; only `post()`
/// and `move_to_this_thread()` may be called from another. Ticking it from another thread, or from inside
/// itself, throws UsageError. A bad `dt` or time scale throws `std::invalid_argument` and changes nothing.
class Scheduler : public CoroutineStarter {
public:
    /// A scheduler with the default options, at frame 0 and time 0.
    Scheduler();
    /// A scheduler at frame 0 and time 0.
    explicit Scheduler(SchedulerOptions options);
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;
    /// Stops every coroutine, and reports unread errors. Called from one of its own coroutines or
    /// callbacks, it stops the others at once and a running one at its next wait, and the frame runs no more.
    ~Scheduler();

    /// This thread's default scheduler, made on first use.
    static Scheduler& instance();
    /// The scheduler that free functions use: that of the coroutine, callback, predicate, posted function
    /// or `create()` under way; else the one made current; else `instance()`.
    static Scheduler& current();
    /// As `current()`, but null where that would have to make this thread's default scheduler.
    [[nodiscard]] static Scheduler* find_current() noexcept;
    /// What it was made with.
    [[nodiscard]] const SchedulerOptions& options() const noexcept;
    /// For engine code that makes Owners and starts scripts.
    [[nodiscard]] CurrentGuard make_current();

    /// Makes it, and its handles, owners, events and channels, belong to the calling thread. The thread that
    /// had it must have finished with it. Throws UsageError from its own coroutines and callbacks, and for
    /// `instance()`.
    void move_to_this_thread();

    /// Runs one whole frame: its fixed steps, Update, LateUpdate and EndOfFrame.
    void tick(Seconds dt);
    /// As `tick()`, for hosts that own the frame count and the (unscaled) clock. Time is not capped and
    /// frames may be skipped, but at most `max_delta_time` of fixed steps are run. Neither may go backwards.
    void tick_to(std::uint64_t frame, double time);

    /// The first part of `tick()`: advances the clocks.
    void begin_frame(Seconds dt);
    /// The first part of `tick_to()`.
    void begin_frame_to(std::uint64_t frame, double time);
    /// Begins the next fixed step, or returns false if no whole step is left.
    bool begin_fixed_step();
    /// Begins a fixed step of `dt`, for hosts whose physics decides the steps.
    void begin_fixed_step(Seconds dt);
    /// Runs a phase's callbacks and then its waiters. The waiters of a phase that is left out stay.
    void run(Phase phase);
    /// The first half of `run()`: the phase's callbacks. The engine may then step its physics, and coroutines
    /// that it wakes meanwhile resume in the second half.
    void run_callbacks(Phase phase);
    /// The second half of `run()`: the phase's waiters.
    void run_waiters(Phase phase);
    /// Makes a phase that the host runs with `run()`, wherever it likes.
    Phase add_phase(const std::string& name);
    /// "Update" and so on, or the name given to `add_phase()`.
    [[nodiscard]] std::string_view phase_name(Phase phase) const;

    /// 0 before the first tick.
    [[nodiscard]] std::uint64_t frame() const noexcept;
    /// Game time in seconds. Inside a fixed step, the step's.
    [[nodiscard]] double time() const noexcept;
    /// The sum of every `dt`.
    [[nodiscard]] double unscaled_time() const noexcept;
    /// This frame's game time. Inside a fixed step, the step's.
    [[nodiscard]] double delta_time() const noexcept;
    /// This frame's `dt`.
    [[nodiscard]] double unscaled_delta_time() const noexcept;
    /// How fast game time runs.
    [[nodiscard]] double time_scale() const noexcept;
    /// From 0 to a million. It takes effect with the next frame.
    void set_time_scale(double scale);
    /// What a game saves if its scripts read the clocks, or wait for fixed steps.
    [[nodiscard]] ClockState clocks() const noexcept;
    /// Sets them, forwards or back. Throws UsageError unless it is between frames and has no coroutines, and
    /// `std::invalid_argument` for a time that is out of range.
    void set_clocks(const ClockState& state);

    /// How many coroutines have started and are not yet done.
    [[nodiscard]] std::size_t coroutine_count() const noexcept;
    /// The live coroutine with this id or, if there is none, a handle that is done.
    [[nodiscard]] Coroutine<> find(std::uint64_t id) const;
    /// `coroutine.stop()`. Returns false, and does nothing, if it is not running on this scheduler.
    bool stop_coroutine(const Coroutine<>& coroutine);
    /// Stops every coroutine, oldest first. A start meanwhile runs nothing and gives a Stopped handle.
    void stop_all_coroutines();

    /// Makes a T, which derives from Behaviour, on this scheduler. It lives as long as the pointer does.
    template <class T, class... Args>
    [[nodiscard]] BehaviourPtr<T> create(Args&&... args);
    /// As `create()`, but the scheduler keeps it: it lives until its `destroy()`, or the scheduler's end.
    template <class T, class... Args>
    BehaviourRef<T> spawn(Args&&... args);

    /// Runs `function` in the next Update, before the waiters. Any thread may call this. What the function
    /// throws goes to `on_error`. One that has not run when the scheduler is destroyed is dropped.
    template <std::invocable F>
    void post(F function) {
        post_function([shared = std::shared_ptr<F>(new F(std::move(function)))] { (*shared)(); });
    }

    /// Makes `count` stacks of the default size ready, and all else that starting as many coroutines needs,
    /// so that a burst of starts causes no hitch. They are kept until `trim()`.
    void reserve(std::size_t count);
    /// Gives back at once the memory of free stacks, and that below the frames of waiting coroutines.
    void trim();
    /// How much memory it holds. This asks the system about each stack, so it is not for every frame.
    [[nodiscard]] MemoryUse memory_use() const;

    /// Has `observer` told what happens, for as long as the guard lives. There may be any number.
    [[nodiscard]] ObserverGuard observe(Observer& observer);

    /// The ids of the live coroutines, oldest first. Only new ones cost a read of their stacks.
    [[nodiscard]] std::vector<std::uint64_t> coroutine_ids() const;
    /// One entry of `snapshot()`, less what is slow to find: `stack_high_water`, `deadlocked`, and places
    /// that only debug information gives. If there is no such coroutine, its `id` is 0.
    [[nodiscard]] CoroutineInfo describe(std::uint64_t id) const;
    /// The calls that a coroutine is in, innermost first, without weft's own. Empty if there is no such
    /// coroutine.
    [[nodiscard]] std::vector<CodePlace> call_stack(std::uint64_t id) const;
    /// The ids of the coroutines in each cycle of waits that has no way out.
    [[nodiscard]] std::vector<std::vector<std::uint64_t>> deadlocks() const;
    /// Describes each Owner but unnamed scopes, oldest first.
    [[nodiscard]] std::vector<OwnerInfo> owners() const;
    /// Describes each live coroutine, oldest first.
    [[nodiscard]] std::vector<CoroutineInfo> snapshot() const;
    /// Prints `snapshot()`, with each suspended call stack, and points out cycles of waits.
    void dump(std::ostream& out) const;
    /// Begins to record frames, phases and run slices. Only the last `max_events` are kept; 0 throws
    /// `std::invalid_argument`. A recording that is under way is dropped.
    void start_trace(std::size_t max_events = 1'000'000);
    /// Ends the recording, and writes it as Chrome trace JSON. With none under way, the trace is empty.
    void stop_trace(std::ostream& out);

private:
    friend class detail::Core;

    explicit Scheduler(detail::Core& core) noexcept;
    template <class T, class... Args>
    void make_behaviour(Behaviour*& holder, detail::BehaviourState** spawned, Args&&... args);
    void post_function(std::function<void()> function);

    detail::Core* core_;
    bool stands_in_ = false;
    bool is_default_ = false;
};

#ifdef __EMSCRIPTEN__
/// Waits until the browser wants a picture, and gives the seconds since the last, or 0 at first:
/// `for (;;) scheduler.tick(next_animation_frame());`. Throws UsageError in a coroutine or a callback.
double next_animation_frame();
#endif

}  // namespace weft
