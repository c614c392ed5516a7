#include "scheduling/thread_state.hpp"

#include "scheduling/waiting.hpp"

#include <weft/scheduling/error_sink.hpp>
#include <weft/scheduling/guards.hpp>

#include <atomic>

namespace weft {
namespace detail {
namespace {

constinit thread_local Scheduler* default_scheduler = nullptr;

// Apart from the pointer, which stays usable if a later destructor asks for a scheduler again.
struct DefaultSchedulerReaper {
    DefaultSchedulerReaper() = default;
    DefaultSchedulerReaper(const DefaultSchedulerReaper&) = delete;
    DefaultSchedulerReaper& operator=(const DefaultSchedulerReaper&) = delete;
    ~DefaultSchedulerReaper() {
        delete default_scheduler;
        default_scheduler = nullptr;
    }
};

List<CurrentGuard>& guards() noexcept {
    static thread_local List<CurrentGuard> list;
    return list;
}

// The coroutine whose clocks the caller sees.
const Task* reading_task() noexcept {
    if (this_thread.running != nullptr) return this_thread.running;
    return this_thread.host != nullptr ? this_thread.host->polled : nullptr;
}

const Timeline& current_timeline() {
    const Task* task = reading_task();
    return task != nullptr ? *task->timeline : current_group().core->timeline;
}

}  // namespace

constinit Lane closed_lane;
constinit thread_local ThreadState this_thread;

std::uint32_t thread_id() noexcept {
    static std::atomic<std::uint32_t> last{0};
    if (this_thread.id == 0) this_thread.id = ++last;
    return this_thread.id;
}

void refuse_outside_coroutine(const char* action) {
    if (const Task* polled = reading_task()) {
        throw UsageError(std::string("weft: ") + action + " inside a polled predicate of " +
                         label(*polled->result) + ". A predicate must answer at once.");
    }
    throw UsageError(std::string("weft: ") + action +
                     " outside a coroutine. Run the function with start_coroutine().");
}

Core* existing_current_core() noexcept {
    if (this_thread.running != nullptr) return this_thread.running->core;
    if (this_thread.host != nullptr) return &this_thread.host->core;
    Core* newest = nullptr;
    for (const CurrentGuard& guard : guards()) {
        if (Core* core = Inbox::find(Access::scheduler(guard))) newest = core;
    }
    if (newest != nullptr || default_scheduler == nullptr) return newest;
    return &Access::core(*default_scheduler);
}

Core* core_on_this_thread(std::uint32_t id) noexcept {
    if (this_thread.host != nullptr && this_thread.host->core.id == id) return &this_thread.host->core;
    return Inbox::find(id, thread_id());
}

Group& current_group() {
    if (this_thread.running != nullptr) return *this_thread.running->group;
    if (this_thread.host != nullptr) return this_thread.host->group();
    Core* core = existing_current_core();
    return (core != nullptr ? *core : Access::core(Scheduler::instance())).root;
}

}  // namespace detail

using detail::current_group;
using detail::current_timeline;
using detail::this_thread;

CurrentGuard::CurrentGuard(std::uint32_t scheduler) noexcept : scheduler_(scheduler) {
    detail::guards().push_back(*this);
}

CurrentGuard::CurrentGuard(CurrentGuard&& other) noexcept : scheduler_(other.scheduler_) { replace(other); }

Scheduler& Scheduler::instance() {
    if (detail::default_scheduler == nullptr) {
        static thread_local const detail::DefaultSchedulerReaper reaper;
        detail::default_scheduler = new Scheduler();
    }
    return *detail::default_scheduler;
}

Scheduler& Scheduler::current() { return *current_group().core->facade; }

bool in_coroutine() noexcept { return this_thread.running != nullptr; }

bool is_skipping() noexcept {
    const detail::Task* task = detail::reading_task();
    if (task == nullptr) return false;
    return (task->timeline->skip != nullptr && task->timeline->no_skips == 0) ||
           (task->skip_requested && task->no_skips == 0);
}

Phase current_phase() { return current_timeline().phase; }
std::uint64_t frame() { return current_timeline().clocks.frame(); }
double unscaled_time() { return current_timeline().clocks.now(ClockId::Unscaled); }
double unscaled_delta_time() { return current_timeline().clocks.unscaled_delta(); }

double delta_time() {
    if (const detail::Task* task = this_thread.running) return task->timeline->clocks.delta() * task->scale;
    return current_timeline().clocks.delta() * current_group().rate;
}

double game_time() {
    const detail::Group& group = current_group();
    const detail::Task* task = detail::reading_task();
    return group.offset + current_timeline().clocks.time() * group.rate +
           (task != nullptr ? task->game_bias : 0);
}

Scheduler* Scheduler::find_current() noexcept {
    const detail::Core* core = detail::existing_current_core();
    return core != nullptr ? core->facade : nullptr;
}

const SchedulerOptions& Scheduler::options() const noexcept { return core_->options; }

ErrorSink ErrorSink::current() noexcept {
    ErrorSink sink;
    if (const detail::Core* core = detail::existing_current_core()) sink.scheduler_ = core->id;
    return sink;
}

void ErrorSink::report(const char* source, const std::exception_ptr& error) const noexcept {
    detail::report_from_any_thread(scheduler_, source, error);
}

CoroutineKey this_coroutine_key() noexcept {
    const detail::Task* task = this_thread.running;
    return task != nullptr ? CoroutineKey{task->id, task->core->id} : CoroutineKey{};
}

namespace detail {

std::uint64_t new_local_key() noexcept {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

static LocalValue* local_of(const Task* task, std::uint64_t key) noexcept {
    LocalValue* local = task != nullptr ? task->locals.get() : nullptr;
    while (local != nullptr && local->key != key) local = local->next.get();
    return local;
}

LocalValue* find_local(std::uint64_t key) noexcept { return local_of(reading_task(), key); }

LocalValue* find_local(std::uint64_t key, const Coroutine<>& coroutine) noexcept {
    return local_of(coroutine.is_done() ? nullptr : Access::result(coroutine)->task, key);
}

LocalValue& add_local(std::uint64_t key, std::unique_ptr<LocalValue> (*make)(std::uint64_t)) {
    if (LocalValue* found = find_local(key)) return *found;
    auto* task = const_cast<Task*>(reading_task());
    if (task == nullptr) refuse_outside_coroutine("a CoroutineLocal was used");
    std::unique_ptr<LocalValue> made = make(key);
    made->next = std::move(task->locals);
    return *(task->locals = std::move(made));
}

}  // namespace detail

double Coroutine<>::own_time(ClockId clock) const {
    if (is_done()) throw UsageError("weft: a coroutine that is done has no clocks.");
    return own_now(*result_->task, static_cast<std::size_t>(clock));
}

std::uint64_t Coroutine<>::own_frames() const {
    return static_cast<std::uint64_t>(own_time(static_cast<ClockId>(detail::frame_clock)));
}

std::uint64_t own_frames() { return this_coroutine().own_frames(); }

double own_time(ClockId clock) {
    return own_now(detail::running_task("own_time() was called"), static_cast<std::size_t>(clock));
}

}  // namespace weft
