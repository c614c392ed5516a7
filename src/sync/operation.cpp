#include "sync/operation.hpp"

#include <weft/when_each.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail {
namespace {

constexpr const char* source = "an asynchronous operation";

template <class E>
std::exception_ptr make_error(const char* message) noexcept {
    return thrown_by([message] { throw E(message); });
}

bool is_cancellation(const std::exception_ptr& error) noexcept {
    try {
        std::rethrow_exception(error);
    } catch (const OperationCancelled&) {
        return true;
    } catch (...) {
        return false;
    }
}

// Those that another thread is to complete.
List<Operation>& under_way() noexcept {
    static Immortal<List<Operation>> list;
    return list.value;
}

}  // namespace

// The deleters let go of the operation by hand, since a weak pointer keeps a deleter alive.
std::shared_ptr<Operation> Operation::make_for_producer() {
    auto operation = std::make_shared<Operation>();
    operation->self_ = operation;
    operation->sink_ = ErrorSink::current();
    Operation* raw = operation.get();
    return {raw, [kept = SharedAcrossThreads(std::move(operation))](Operation*) mutable {
                std::exchange(kept, {})->last_producer_gone();
            }};
}

std::shared_ptr<Operation> Operation::for_consumer() {
    {
        const Lock lock(mutex_);
        if (auto shared = consumers_.lock()) return shared;
    }
    // Made with the mutex free, since a failure to allocate calls the deleter.
    std::shared_ptr<Operation> made(this, [kept = SharedAcrossThreads(self_.lock())](Operation*) mutable {
        std::exchange(kept, {})->last_consumer_gone();
    });
    const Lock lock(mutex_);
    if (auto shared = consumers_.lock()) return shared;
    consumers_ = made;
    had_consumers_ = true;
    return made;
}

bool Operation::is_settled() noexcept {
    if (!is_done()) return false;
    if (!waiters_woken_) const Lock after_the_wakes(mutex_);
    return true;
}

void Operation::set_progress(double progress) {
    if (std::isnan(progress)) throw std::invalid_argument("weft: progress must be a number, not NaN.");
    const Lock lock(mutex_);
    if (!is_done()) progress_ = std::clamp(progress, 0.0, 1.0);
}

static std::atomic<std::uint32_t> operations_settled{0};

std::uint32_t last_stamp(const OperationBase* /*kind*/) noexcept { return operations_settled; }
std::uint32_t stamp_of(const OperationBase& done) noexcept {
    return done.operation_ != nullptr ? done.operation_->stamp_ : 0;
}

void Operation::settle(Lock& lock, std::shared_ptr<void> value, std::exception_ptr error) noexcept {
    unlink();
    stamp_ = ++operations_settled;
    value_ = std::move(value);
    error_ = std::move(error);
    if (error_ == nullptr) progress_ = 1;
    race_detector::publish(&done_);
    done_.store(true, std::memory_order_release);
    // A waiter may be gone as soon as it has been woken.
    while (const OperationWait* wait = waiters_.pop_front()) Waker(wait->waker_).wake();
    waiters_woken_ = true;
    settled_.notify_all();
    const std::function<void()> callback = std::exchange(on_cancel_, nullptr);  // It may hold a promise.
    const auto listeners = std::exchange(when_done_, {});
    const std::shared_ptr<void> stacks = std::exchange(stacks_, nullptr);
    report_if_unread(lock);
    for (const auto& [scheduler, function] : listeners) run_on_scheduler(scheduler, function);
}

// Unlocks.
void Operation::report_if_unread(Lock& lock) noexcept {
    const bool unread =
        error_ != nullptr && !error_seen_ && consumers_.expired() && (had_consumers_ || producers_gone_);
    error_seen_ = error_seen_ || unread;
    const ErrorSink sink = sink_;
    const std::exception_ptr error = unread ? error_ : nullptr;
    lock.unlock();
    if (unread) (sink ? sink : ErrorSink::current()).report(source, error);
}

void Operation::complete(std::shared_ptr<void> value, std::exception_ptr error) {
    Lock lock(mutex_);
    if (std::exchange(completed_, true)) throw UsageError("weft: a Promise was given a result twice.");
    const bool confirms_cancel = cancelled_ && error != nullptr && is_cancellation(error);
    error_seen_ = error_seen_ || confirms_cancel;
    if (!is_done()) return settle(lock, std::move(value), std::move(error));
    // It was cancelled, so nobody can read this error.
    const ErrorSink sink = sink_;
    lock.unlock();
    if (error != nullptr && !confirms_cancel) sink.report(source, error);
}

// Destroys a function that will now never run, while the stack that it may borrow is still there. Returns
// false if another is to settle the operation: a worker, an earlier cancel, or the job's destructor.
bool Operation::discard_work(Lock& lock) noexcept {
    if (std::exchange(work_taken_, true)) return false;
    SharedAcrossThreads job(std::exchange(job_, {}).lock());
    if (job == nullptr) return false;
    lock.unlock();
    job->discard();
    job = {};
    lock.lock();
    return !is_done();
}

bool Operation::cancel() {
    const SharedAcrossThreads kept(self_.lock());  // The user's destructors may drop the handle.
    Lock lock(mutex_);
    if (is_done()) return false;
    cancelled_ = true;
    const std::function<void()> callback = std::exchange(on_cancel_, nullptr);
    if (is_work_ && !discard_work(lock)) {
        lock.unlock();
    } else {
        error_seen_ = true;
        settle(lock, nullptr, make_error<OperationCancelled>("weft: the operation was cancelled."));
    }
    if (callback) callback();
    return true;
}

void Operation::cancel_and_report() noexcept {
    if (const std::exception_ptr error = thrown_by([this] { cancel(); }))
        ErrorSink::current().report("an on_cancel() callback", error);
}

void Operation::on_cancel(std::function<void()> callback) {
    if (!callback) throw std::invalid_argument("weft: on_cancel() needs a function.");
    Lock lock(mutex_);
    if (cancelled_) {
        lock.unlock();
        callback();
    } else if (!is_done()) {
        on_cancel_.swap(callback);
    }
}

bool Operation::when_done(std::function<void()> function) {
    const std::uint32_t scheduler = current_scheduler_id();
    const Lock lock(mutex_);
    if (is_done()) return false;
    when_done_.emplace_back(scheduler, std::move(function));
    return true;
}

void* Operation::read() {
    if (!is_done()) throw NoValue("weft: the operation is not done yet. Wait for it with join().");
    if (error_ == nullptr) return value_.get();
    {
        const Lock lock(mutex_);
        error_seen_ = true;
    }
    std::rethrow_exception(error_);
}

void Operation::add_waiter(OperationWait& wait) {
    const Lock lock(mutex_);
    sink_ = ErrorSink::current();
    is_done() ? wait.waker_.wake() : waiters_.push_back(wait);
}

void Operation::remove_waiter(OperationWait& wait) noexcept {
    const Lock lock(mutex_);
    wait.unlink();
}

bool Operation::begin_work() {
    const Lock lock(mutex_);
    if (std::exchange(work_taken_, true)) return false;
    job_.reset();
    worker_ = std::this_thread::get_id();
    return true;
}

// Work that has not begun is run here, since the thread that it waits for may be this one. On the worker's
// own thread, as when the work has called exit(), this returns at once.
void Operation::block_until_done() noexcept {
    Lock lock(mutex_);
    SharedAcrossThreads job(job_.lock());
    lock.unlock();
    if (job != nullptr) job->run();
    job = {};
    lock.lock();
    settled_.wait(lock, [this] { return is_done() || worker_ == std::this_thread::get_id(); });
}

void Operation::wait_for_worker() noexcept {
    if (!is_work_ || is_done()) return;
    try {
        OperationWait wait(self_.lock());
        if (in_coroutine() && suspend_unless_stopped(wait) == WaitEnd::Ended) return;
        // The stop lands at the next wait. If it has come during this one, the work has yet to hear of it.
        if (is_stopping() && consumers_.expired()) ask_work_to_stop();
        const Shield shield;
        if (in_coroutine() && suspend_on(wait)) return;
    } catch (...) {  // There is no memory to wait with, or this is an observer.
    }
    // No more frames will come, so nobody else can stop work that runs until it is told to.
    if (waits_are_cut_short()) ask_work_to_stop();
    block_until_done();
}

void Operation::outwait_worker(const std::shared_ptr<Operation>& handles, long own) noexcept {
    if (!is_work_) return;
    const auto is_unwanted = [&handles, own] { return handles.use_count() <= own; };
    const Shield shield;
    try {
        OperationWait done(self_.lock());
        auto unwanted = WaitUntil(is_unwanted);
        auto poll = unwanted.as_wait();
        const WaitRef waits[] = {done, poll};
        if (!is_unwanted()) suspend_on(waits, 2, 1);
    } catch (...) {  // There is no memory to wait with.
    }
    if (is_unwanted()) ask_work_to_stop();
    wait_for_worker();
}

void Operation::ask_work_to_stop() noexcept {
    if (!is_work_ || is_done()) return;
    Lock lock(mutex_);
    if (!work_taken_) {
        cancelled_ = true;
    } else {
        lock.unlock();
        cancel_and_report();
    }
}

// The last handle waits for the work. If its script is stopping or failing, it first asks the work to stop.
void Operation::see_out() noexcept {
    if (is_done() || detached_) return;
    if (unwanted_) {
        cancel_and_report();
    } else if (is_stopping() || std::uncaught_exceptions() != 0) {
        ask_work_to_stop();
    }
    if (last_handle_was_local_) return wait_for_worker();
    if (is_work_ && !is_done()) block_until_done();
}

void outwait_work_of(std::uint32_t scheduler, FunctionRef<bool(std::uint64_t)> is_given_up,
                     const std::shared_ptr<void>& stacks) noexcept {
    for (;;) {
        Operation::Lock lock(process_mutex(Shared::Operations));
        std::shared_ptr<Operation> found;
        for (Operation& work : under_way()) {
            if (work.starter_.scheduler != scheduler || work.detached_ ||
                std::exchange(work.is_orphan_, true))
                continue;
            if (is_given_up(work.starter_.id) && (found = work.self_.lock()) != nullptr) break;
            work.stacks_ = stacks;
        }
        lock.unlock();
        if (found == nullptr) return;
        const SharedAcrossThreads work(std::move(found));
        work->ask_work_to_stop();
        work->block_until_done();
    }
}

void Operation::expect_work(const std::shared_ptr<Job>& job) noexcept {
    is_work_ = true;
    job_ = job;
    starter_ = this_coroutine_key();
    fail_after_fork(
        "weft: this background work was under way when the process forked, and goes on only in the parent.");
}

void Operation::fail_after_fork(const char* message) noexcept {
    [[maybe_unused]] static const bool registered = (after_fork_in_child(fail_in_child), true);
    const Lock lock(mutex_);
    fork_message_ = message;
    if (!is_done()) under_way().push_back(*this);
}

// This runs none of the user's code: the child may be about to call exec(). Its one thread needs no lock.
void Operation::fail_in_child() noexcept {
    while (Operation* operation = under_way().pop_front()) {
        if (operation->worker_ == std::this_thread::get_id()) continue;
        operation->work_taken_ = true;
        operation->error_ = make_error<Error>(operation->fork_message_);
        operation->done_ = operation->waiters_woken_ = true;
        while (const OperationWait* wait = operation->waiters_.pop_front()) wait->waker_.wake();
    }
}

void Operation::last_producer_gone() noexcept {
    Lock lock(mutex_);
    producers_gone_ = true;
    if (is_done()) return report_if_unread(lock);
    error_seen_ = cancelled_ || consumers_.expired();  // If nobody wants the result, its absence is no error.
    settle(lock, nullptr,
           make_error<BrokenPromise>("weft: the operation's Promise was dropped unfulfilled."));
}

void Operation::last_consumer_gone() noexcept {
    see_out();
    Lock lock(mutex_);
    const bool result_is_unreachable = is_work_ && is_done();
    // The count is then freed by the thread that last used it, as ThreadSanitizer may need to see.
    if (consumers_.expired()) consumers_.reset();
    report_if_unread(lock);
    if (!result_is_unreachable) return;
    // It goes here, and not on a worker at some later time.
    lock.lock();
    const std::shared_ptr<void> value = std::exchange(value_, nullptr);
    const std::exception_ptr error = std::exchange(error_, nullptr);
    lock.unlock();
}

}  // namespace weft::detail
