// POSIX ucontext under the plain scheduler.
#include <ucontext.h>

#include "contenders/plain_scheduler.hpp"
#include "contenders/stack_pool.hpp"

namespace bench {
namespace {

class UcontextFiber {
public:
    template <class Body>
    void start(Body body) {
        stack_ = PooledStack::allocate();
        getcontext(&inside_);
        inside_.uc_stack.ss_sp = static_cast<std::byte*>(stack_.sp) - stack_.size;
        inside_.uc_stack.ss_size = stack_.size;
        inside_.uc_link = nullptr;
        makecontext(&inside_, enter<Body>, 0);
        starting_ = {this, &body};
        state_ = State::Running;
        resume();
    }

    void resume() {
        ucontext_t outside;
        outside_ = &outside;
        swapcontext(&outside, &inside_);
        outside_ = nullptr;
        if (is_done()) PooledStack::deallocate(stack_);
    }

    [[gnu::always_inline]] void suspend() {
        swapcontext(&inside_, outside_);
        if (state_ == State::Stopping) throw Stop();
    }

    [[nodiscard]] bool is_done() const { return state_ == State::Done; }

    void unwind() {
        if (is_done()) return;
        state_ = State::Stopping;
        resume();
    }

private:
    enum class State { Running, Stopping, Done };
    struct Stop {};

    template <class Body>
    static void enter() {
        UcontextFiber& self = *starting_.first;
        const Body body = *static_cast<Body*>(std::exchange(starting_, {}).second);
        try {
            body();
        } catch (const Stop&) {
            // The stack is unwound, which is all that a stop asks for.
        }
        self.state_ = State::Done;
        setcontext(self.outside_);
    }

    // makecontext() can pass only ints.
    static inline std::pair<UcontextFiber*, void*> starting_;

    State state_ = State::Done;
    ucontext_t* outside_ = nullptr;
    boost::context::stack_context stack_;
    ucontext_t inside_{};
};

}  // namespace

Contender ucontext_contender() {
    return make_contender<StackfulGame<PlainScheduler<UcontextFiber>>, FiberCounter<UcontextFiber>>(
        "ucontext");
}

}  // namespace bench
