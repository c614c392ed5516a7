#include "contenders/weft.hpp"

#include "work/game_of.hpp"
#include "work/messages.hpp"

namespace bench {
namespace {

class GeneratorCounter {
public:
    void advance() { (void)numbers_.move_next(); }
    std::uint64_t value() { return numbers_.current(); }

private:
    using Numbers = weft::Generator<std::uint64_t>;

    Numbers numbers_{[](Numbers::Yield& yield) {
        for (std::uint64_t number = 1;; ++number) yield(number);
    }};
};

struct Messages {
    using Channel = weft::Channel<std::uint64_t>;
    using Mutex = weft::Mutex;

    static void send(Channel& channel, std::uint64_t value) { channel.send(value); }
    static std::uint64_t receive(Channel& channel) { return channel.receive().value_or(0); }
    /// The mutex is fair, so a queue that has formed once stays.
    static void let_rivals_queue(bool is_first) {
        if (is_first) weft::yield_();
    }
    template <class Body>
    void spawn(Body body) {
        scheduler.start_coroutine(body);
    }
    void finish_all() {
        while (scheduler.coroutine_count() != 0) scheduler.tick(frame_seconds);
    }

    weft::Scheduler scheduler;
};

}  // namespace

void enter_weft_messages(Catalogue& catalogue) { enter_messages<Messages>(catalogue, "weft"); }

Contender weft_contender() {
    return make_contender<GameOf<WeftRuntime, WeftScripts>, GeneratorCounter>("weft");
}

}  // namespace bench
