#pragma once

#include <weft/async.hpp>
#include <weft/detail/process.hpp>

#include <condition_variable>
#include <thread>

namespace weft::detail {

// What an operation's producers and consumers share, across threads. One lock guards them all, so that
// fork() can take it.
class Operation : Link<Operation> {
public:
    // Each side holds it through a pointer with a count of its own, so that it learns when the last of either
    // has gone.
    static std::shared_ptr<Operation> make_for_producer();
    std::shared_ptr<Operation> for_consumer();

    [[nodiscard]] bool is_done() const noexcept {
        const bool done = done_.load(std::memory_order_acquire);
        if (done) race_detector::receive(&done_);
        return done;
    }
    // As is_done(), and its waiters have been woken too: whoever sees this and then ticks, resumes them.
    [[nodiscard]] bool is_settled() noexcept;
    [[nodiscard]] bool is_cancelled() const noexcept { return cancelled_.load(); }
    [[nodiscard]] double progress() const noexcept { return progress_.load(); }
    void set_progress(double progress);

    // With a value, or else an error. Throws UsageError the second time.
    void complete(std::shared_ptr<void> value, std::exception_ptr error);
    bool cancel();
    // For a destructor. What the callback throws goes to on_error.
    void cancel_and_report() noexcept;
    void on_cancel(std::function<void()> callback);
    bool when_done(std::function<void()> function);
    void* read();
    [[nodiscard]] bool may_gain_consumers() const noexcept { return !is_work_ && !producers_gone_.load(); }

    void add_waiter(OperationWait& wait);
    void remove_waiter(OperationWait& wait) noexcept;

    // The only handle's wait has been given up, so the operation is cancelled when that handle goes.
    void note_unwanted() noexcept { unwanted_ = true; }
    // The last handle waits for the work. It lets frames go on meanwhile only if it is a script's local.
    void note_handle_goes(bool is_local) noexcept { last_handle_was_local_ = is_local; }
    void detach() noexcept { detached_ = true; }
    [[nodiscard]] bool is_detached() const noexcept { return detached_; }

    // Background work. begin_work() returns false if it was cancelled or begun first.
    void expect_work(const std::shared_ptr<Job>& job) noexcept;
    bool begin_work();
    // The coroutine that started the work, and may have lent it locals.
    [[nodiscard]] const CoroutineKey& starter() const noexcept { return starter_; }
    // For a coroutine that is being stopped, and has `own` of the handles. Waits for the worker, which it
    // asks to stop once no other handle is left.
    void outwait_worker(const std::shared_ptr<Operation>& handles, long own) noexcept;
    // As cancel(), but work that has not begun still runs.
    void ask_work_to_stop() noexcept;
    // Returns when no worker is or will be running the work. A coroutine lets frames go on meanwhile.
    void wait_for_worker() noexcept;
    // Has it fail with this message in the child of a fork(), since the thread that would complete it is not
    // there.
    void fail_after_fork(const char* message) noexcept;

private:
    friend class List<Operation>;
    friend void outwait_work_of(std::uint32_t, FunctionRef<bool(std::uint64_t)>,
                                const std::shared_ptr<void>&) noexcept;
    friend std::uint32_t stamp_of(const OperationBase& done) noexcept;
    using Lock = std::unique_lock<std::mutex>;

    void settle(Lock& lock, std::shared_ptr<void> value, std::exception_ptr error) noexcept;
    bool discard_work(Lock& lock) noexcept;
    void block_until_done() noexcept;
    void see_out() noexcept;
    void report_if_unread(Lock& lock) noexcept;
    static void fail_in_child() noexcept;
    void last_producer_gone() noexcept;
    void last_consumer_gone() noexcept;

    std::mutex& mutex_ = process_mutex(Shared::Operations);
    std::condition_variable settled_;
    std::weak_ptr<Operation> self_;
    std::weak_ptr<Operation> consumers_;
    std::weak_ptr<Job> job_;
    std::atomic<bool> done_{false};
    std::atomic<bool> waiters_woken_{false};
    std::atomic<bool> cancelled_{false};
    std::atomic<bool> unwanted_{false};
    std::atomic<bool> detached_{false};
    std::atomic<bool> last_handle_was_local_{false};
    std::atomic<bool> producers_gone_{false};
    std::atomic<double> progress_{0};
    std::shared_ptr<void> stacks_;  // See outwait_work_of().
    std::shared_ptr<void> value_;
    std::exception_ptr error_;
    std::function<void()> on_cancel_;
    List<OperationWait> waiters_;
    std::vector<std::pair<std::uint32_t, std::function<void()>>> when_done_;  // each with its scheduler
    ErrorSink sink_;                                                          // where an unread error goes
    std::thread::id worker_;
    std::uint32_t stamp_ = 0;
    CoroutineKey starter_;
    const char* fork_message_ = nullptr;
    bool completed_ = false;  // by a producer
    bool had_consumers_ = false;
    bool error_seen_ = false;
    bool is_work_ = false;
    bool is_orphan_ = false;   // outwait_work_of() has seen to it.
    bool work_taken_ = false;  // by a worker, or by a cancel that came first
};

}  // namespace weft::detail
