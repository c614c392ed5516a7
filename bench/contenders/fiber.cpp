// Boost.Fiber on its own round-robin scheduler. A frame is one yield of the main fiber, which lets every
// ready fiber run once. Other waits suspend the context directly, which is cheaper than a condition variable.
#include <boost/fiber/buffered_channel.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/mutex.hpp>
#include <boost/fiber/operations.hpp>
#include <boost/fiber/unbuffered_channel.hpp>

#include "contenders/plain_scheduler.hpp"
#include "contenders/stack_pool.hpp"
#include "work/messages.hpp"

namespace bench {
namespace {

namespace fibers = boost::fibers;

class FiberRuntime {
    struct Stop {};

public:
    struct Self : Waiting<Self> {
        FiberRuntime* runtime = nullptr;
        fibers::context* suspended = nullptr;
        bool stopping = false;

        WaitLists<Self>& waits() { return runtime->waits_; }
        [[gnu::always_inline]] void suspend() {
            suspended = fibers::context::active();
            suspended->suspend();
            if (stopping) throw Stop();
        }
        [[gnu::always_inline]] void next_frame() const {
            boost::this_fiber::yield();
            if (stopping) throw Stop();
        }
        template <class Body>
        void spawn(Body body) {
            runtime->spawn(body);
        }
        void set(WaitLists<Self>::Signal& signal) const { runtime->set(signal); }
    };
    using Handle = Self*;
    using Signal = WaitLists<Self>::Signal;

    ~FiberRuntime() {
        for (Self& task : tasks_) stop(&task);
        while (free_.size() < tasks_.size()) settle();
    }

    template <class Body>
    Handle spawn(Body body) {
        if (free_.empty()) free_.push_back(&tasks_.emplace_back());
        Self* task = free_.back();
        free_.pop_back();
        task->runtime = this;
        task->stopping = false;
        fibers::fiber(std::allocator_arg, PooledStack(), [this, task, body] {
            try {
                body(*task);
            } catch (const Stop&) {
                // Boost.Fiber cannot cancel a fiber, so its waits check a flag and throw.
            }
            free_.push_back(task);
        }).detach();
        return task;
    }

    void tick() {
        waits_.advance(wake);
        settle();
    }

    void set(Signal& signal) { wake(waits_.fire(signal)); }
    static void stop(Handle task) {
        task->stopping = true;
        if (task->suspended != nullptr) wake(*task);
    }
    static void settle() { boost::this_fiber::yield(); }

private:
    static void wake(Self& task) {
        fibers::context::active()->schedule(std::exchange(task.suspended, nullptr));
    }

    std::deque<Self> tasks_;
    std::vector<Self*> free_;
    WaitLists<Self> waits_;
};

/// Unbuffered, because a generator does not run ahead of its reader.
class ChannelCounter {
public:
    ~ChannelCounter() {
        channel_.close();
        fiber_.join();
    }

    void advance() { channel_.pop(value_); }
    [[nodiscard]] std::uint64_t value() const { return value_; }

private:
    void count() {
        for (std::uint64_t number = 1; channel_.push(number) == fibers::channel_op_status::success;) ++number;
    }

    fibers::unbuffered_channel<std::uint64_t> channel_;
    std::uint64_t value_ = 0;
    fibers::fiber fiber_{std::allocator_arg, PooledStack(), [this] { count(); }};
};

struct Messages {
    using Channel = fibers::buffered_channel<std::uint64_t>;
    using Mutex = fibers::mutex;

    static void send(Channel& channel, std::uint64_t value) { channel.push(value); }
    static std::uint64_t receive(Channel& channel) { return channel.value_pop(); }
    /// The mutex lets its holder take it again at once, so it is contended only if the holder yields.
    static void let_rivals_queue(bool /*is_first*/) { boost::this_fiber::yield(); }
    template <class Body>
    void spawn(Body body) {
        running.emplace_back(std::allocator_arg, PooledStack(), body);
    }
    void finish_all() {
        for (fibers::fiber& each : running) each.join();
        running.clear();
    }

    std::vector<fibers::fiber> running;
};

}  // namespace

void enter_fiber_messages(Catalogue& catalogue) { enter_messages<Messages>(catalogue, "fiber"); }

Contender fiber_contender() { return make_contender<StackfulGame<FiberRuntime>, ChannelCounter>("fiber"); }

}  // namespace bench
