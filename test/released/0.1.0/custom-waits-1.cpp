#include <weft/weft.hpp>

#include <map>

class Animation {
public:
    struct UntilEnd {
        Animation& animation;
        int key;

        bool ready() const { return animation.ended_; }
        void park(weft::Waker waker) { animation.waiters_[key] = waker; }
        void withdraw() { animation.waiters_.erase(key); }
        static const char* describe() { return "an animation"; }  // optional, for dump()
    };

    UntilEnd as_wait() { return {*this, ++last_key_}; }

    void end() {
        ended_ = true;
        for (const auto& [key, waker] : std::exchange(waiters_, {})) waker.wake();
    }

private:
    std::map<int, weft::Waker> waiters_;
    int last_key_ = 0;
    bool ended_ = false;
};

int main() {
    weft::Scheduler scheduler;
    Animation swing;
    const auto attack = scheduler.start_coroutine([&] { return weft::with_timeout(2, swing); });
    swing.end();
    scheduler.tick(1.0 / 60);
    return attack.value() ? 0 : 1;
}
