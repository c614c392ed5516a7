// Channels and mutexes, for the contenders that have their own. `Runtime` offers Channel, send(), receive(),
// Mutex, let_rivals_queue(), spawn() and finish_all().
#pragma once

#include <mutex>

#include "work/workload.hpp"

namespace bench {

/// Two coroutines pass a number back and forth over two channels. The size is the messages in a step.
template <class Runtime>
class PingPong final : public Workload {
public:
    explicit PingPong(std::uint32_t messages) : messages_(messages) {}

    void step() override {
        ++steps_;
        runtime_.spawn([this] {
            for (std::uint32_t n = 0; n < messages_; n += 2) {
                tally.add(Runtime::receive(there_));
                Runtime::send(back_, 2);
            }
        });
        runtime_.spawn([this] {
            for (std::uint32_t n = 0; n < messages_; n += 2) {
                Runtime::send(there_, 1);
                tally.add(Runtime::receive(back_));
            }
        });
        runtime_.finish_all();
    }
    [[nodiscard]] Tally expected() const override { return {steps_ * messages_, steps_ * messages_ / 2 * 3}; }

private:
    std::uint32_t messages_;
    std::uint64_t steps_ = 0;
    typename Runtime::Channel there_{2};
    typename Runtime::Channel back_{2};
    Runtime runtime_;
};

/// Eight coroutines queue for one mutex, so that every unlock hands it over. The size is the locks in a step.
template <class Runtime>
class Contention final : public Workload {
public:
    explicit Contention(std::uint32_t locks) : locks_(locks) {}

    void step() override {
        ++steps_;
        for (std::uint32_t id = 0; id < rivals; ++id) {
            runtime_.spawn([this, id] {
                for (std::uint32_t n = id; n < locks_; n += rivals) {
                    const std::scoped_lock held(mutex_);
                    Runtime::let_rivals_queue(n == 0);
                    tally.add(1);
                }
            });
        }
        runtime_.finish_all();
    }
    [[nodiscard]] Tally expected() const override { return {steps_ * locks_, steps_ * locks_}; }

private:
    static constexpr std::uint32_t rivals = 8;
    std::uint32_t locks_;
    std::uint64_t steps_ = 0;
    typename Runtime::Mutex mutex_;
    Runtime runtime_;
};

template <class Runtime>
void enter_messages(Catalogue& catalogue, const std::string& contender) {
    enter<PingPong<Runtime>>(catalogue, contender,
                             {"channel", "A message, there and back over two channels", {1'000}});
    enter<Contention<Runtime>>(catalogue, contender, {"mutex", "A lock of a contended mutex", {1'000}});
}

}  // namespace bench
