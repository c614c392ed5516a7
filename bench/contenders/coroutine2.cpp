// Boost.Coroutine2 under the plain scheduler.
#include <boost/coroutine2/coroutine.hpp>
#include <optional>

#include "contenders/plain_scheduler.hpp"
#include "contenders/stack_pool.hpp"

namespace bench {
namespace {

class Coroutine2Fiber {
public:
    template <class Body>
    void start(Body body) {
        source_.emplace(PooledStack(), [this, body](Coroutine::push_type& sink) {
            sink_ = &sink;
            body();
        });
        release_if_finished();
    }

    void resume() {
        (*source_)();
        release_if_finished();
    }
    [[gnu::always_inline]] void suspend() { (*sink_)(); }
    [[nodiscard]] bool is_done() const { return !source_; }
    void unwind() { source_.reset(); }

private:
    using Coroutine = boost::coroutines2::coroutine<void>;

    void release_if_finished() {
        if (!*source_) source_.reset();
    }

    std::optional<Coroutine::pull_type> source_;
    Coroutine::push_type* sink_ = nullptr;
};

class PullCounter {
public:
    void advance() { source_(); }
    std::uint64_t value() { return source_.get(); }

private:
    using Coroutine = boost::coroutines2::coroutine<std::uint64_t>;

    static void count(Coroutine::push_type& sink) {
        for (std::uint64_t number = 0;; ++number) sink(number);
    }

    Coroutine::pull_type source_{PooledStack(), count};
};

}  // namespace

Contender coroutine2_contender() {
    return make_contender<StackfulGame<PlainScheduler<Coroutine2Fiber>>, PullCounter>("coroutine2");
}

}  // namespace bench
