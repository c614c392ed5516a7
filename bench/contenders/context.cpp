// Bare Boost.Context under the plain scheduler.
#include <boost/context/fiber.hpp>

#include "contenders/plain_scheduler.hpp"
#include "contenders/stack_pool.hpp"

namespace bench {
namespace {

using boost::context::fiber;

class ContextFiber {
public:
    template <class Body>
    void start(Body body) {
        inside_ = fiber(std::allocator_arg, PooledStack(), [this, body](fiber&& caller) {
            outside_ = std::move(caller);
            body();
            return std::move(outside_);
        });
        resume();
    }

    void resume() { inside_ = std::move(inside_).resume(); }
    [[gnu::always_inline]] void suspend() { outside_ = std::move(outside_).resume(); }
    [[nodiscard]] bool is_done() const { return !inside_; }
    void unwind() { inside_ = {}; }

private:
    fiber inside_;
    fiber outside_;
};

class BareCounter {
public:
    void advance() { fiber_ = std::move(fiber_).resume(); }
    [[nodiscard]] std::uint64_t value() const { return value_; }

private:
    fiber count(fiber caller) {
        for (;;) {
            ++value_;
            caller = std::move(caller).resume();
        }
    }

    std::uint64_t value_ = 0;
    fiber fiber_{std::allocator_arg, PooledStack(),
                 [this](fiber&& caller) { return count(std::move(caller)); }};
};

}  // namespace

Contender context_contender() {
    return make_contender<StackfulGame<PlainScheduler<ContextFiber>>, BareCounter>("context");
}

}  // namespace bench
