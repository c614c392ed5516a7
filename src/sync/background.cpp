
#include "sync/operation.hpp"

#include <weft/scheduler.hpp>

#include <algorithm>
#include <deque>

namespace weft::detail {
namespace {

using SharedJob = SharedAcrossThreads<Job>;

// Threads are added as they are needed, up to a bound.
class WorkerPool {
public:
    // At exit, all work is asked to stop, and waited for. What has not begun is dropped, unless it is
    // detached.
    void close() {
        std::deque<SharedJob> unfinished;
        {
            const std::scoped_lock lock(mutex_);
            is_refusing_ = true;
            unfinished = queue_;
            for (const Worker& worker : workers_) unfinished.push_back(worker.job);
        }
        for (const SharedJob& job : unfinished) {
            if (job != nullptr) job->wind_up();
        }
        work_came_.notify_all();
        for (Worker& worker : workers_) {
            worker.thread.get_id() == std::this_thread::get_id() ? worker.thread.detach()
                                                                 : worker.thread.join();
        }
    }

    // In the child of a fork(), which has none of the threads, unless it was a job that forked.
    void disown() noexcept { is_refusing_ = is_disowned_ = true; }

    void add(const SharedJob& job) {
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
        throw UsageError(
            "weft: background work needs a thread, and the web has none. Use a Promise, or a TimeSlice.");
#endif
        const std::scoped_lock lock(mutex_);
        if (is_refusing_)
            throw UsageError("weft: background work cannot start, since the program is exiting.");
        if (queue_.size() >= idle_ && workers_.size() < most_workers_) add_worker();
        queue_.push_back(job);
        work_came_.notify_one();
    }

private:
    struct Worker {
        std::thread thread;
        SharedJob job;
    };

    void add_worker() {
        Worker& worker = workers_.emplace_back();
        try {
            worker.thread = std::thread([this, &worker] { work(worker); });
        } catch (const std::exception& error) {
            workers_.pop_back();
            if (!workers_.empty()) return;
            throw LimitError(std::string("weft: cannot start a thread for background work: ") + error.what());
        }
    }

    void work(Worker& self) {
        std::unique_lock lock(mutex_);
        while (!is_disowned_) {
            ++idle_;
            work_came_.wait(lock, [this] { return is_refusing_ || !queue_.empty(); });
            --idle_;
            if (queue_.empty()) return;
            SharedJob job = self.job = std::move(queue_.front());
            queue_.pop_front();
            lock.unlock();
            job->run();
            lock.lock();
            self.job = {};
            lock.unlock();
            job = {};  // This runs the user's destructors.
            lock.lock();
        }
    }

    const std::size_t most_workers_ = std::clamp(std::thread::hardware_concurrency(), 3U, 17U) - 1;
    std::mutex& mutex_ = process_mutex(Shared::Workers);
    std::condition_variable work_came_;
    std::deque<SharedJob> queue_;
    std::deque<Worker> workers_;
    std::size_t idle_ = 0;
    bool is_refusing_ = false;
    bool is_disowned_ = false;
};

WorkerPool& worker_pool() { return Service<WorkerPool>::get(); }

WEFT_OPAQUE unsigned& jobs_on_this_thread() noexcept {
    static constinit thread_local unsigned count = 0;
    return count;
}

}  // namespace

void Job::submit(std::unique_ptr<Job> made) {
    const SharedJob job(std::shared_ptr<Job>(std::move(made)));
    job->promise_.state().expect_work(job);
    const Scheduler* scheduler = Scheduler::find_current();
    try {
        if (scheduler != nullptr && scheduler->options().executor) {
            return scheduler->options().executor([job] { job->run(); });
        }
        worker_pool().add(job);
    } catch (...) {
        job->cancel();  // The caller gets the error; the operation must not report another.
        throw;
    }
}

void Job::run() noexcept {
    Operation& operation = promise_.state();
    if (!operation.begin_work()) return;
    std::shared_ptr<void> value;
    at_thread_exit([]() noexcept {
        if (jobs_on_this_thread() != 0) note_exit_from_worker();
    });
    ++jobs_on_this_thread();
    std::exception_ptr error = thrown_by([&] { value = call(promise_); });
    --jobs_on_this_thread();
    operation.complete(std::move(value), std::move(error));
}

void Job::cancel() const { promise_.state().cancel(); }

void Job::wind_up() const { promise_.state().is_detached() ? promise_.state().ask_work_to_stop() : cancel(); }

}  // namespace weft::detail
