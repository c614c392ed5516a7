#pragma once

#include <deque>
#include <numeric>
#include <vector>

#include "work/contender.hpp"

namespace bench {

/// A Game from a scheduler and a set of scripts. `Runtime` offers:
///   Self             what a script waits through
///   Signal           with consume(): whether it ended the last race
///   spawn(body)      runs body(Self&) as a coroutine, and returns a Handle
///   settle()         completes the starts and stops asked for, if they are not immediate
///   tick(), set(Signal&), stop(Handle&)
template <class Runtime, class Scripts>
class GameOf final : public Game {
public:
    void start(Script script, std::uint32_t count, int depth) override {
        switch (script) {
            case Script::Busy: spawn_each<Scripts::busy>(count); break;
            case Script::Afresh: spawn_each<Scripts::afresh>(count, depth); break;
            case Script::Timer: spawn_each<Scripts::timer>(count); break;
            case Script::Polled: spawn_each<Scripts::polled>(count); break;
            case Script::Instant: spawn_each<Scripts::instant>(count); break;
            case Script::Brief: spawn_each<Scripts::brief>(count); break;
            case Script::Sleeper: spawn_each<Scripts::sleeper>(count); break;
            case Script::Due: spawn_each<Scripts::due>(count); break;
            case Script::Tween:
                tweened.assign(count + 1, 0);
                spawn_each<Scripts::tween>(count);
                break;
            case Script::Woken:
                signals_all_ = true;
                for (std::uint32_t id = 1; id <= count; ++id) {
                    spawn<Scripts::woken>(id, &signals_.emplace_back());
                }
                break;
            case Script::Level:
                for (std::vector<std::uint32_t>& ids : cues) ids.clear();
                for (std::uint32_t id = 1; id <= count; ++id) {
                    spawn<Scripts::level>(id, &signals_.emplace_back());
                }
                break;
            case Script::Race:
                for (std::uint32_t id = 1; id <= count; ++id) {
                    spawn<Scripts::race>(id, &signals_.emplace_back());
                }
                break;
            case Script::Guarded:
                for (std::uint32_t id = 1; id <= count; ++id) handles_.push_back(spawn<Scripts::guarded>(id));
                break;
        }
        runtime_.settle();
    }

    void run_frames(int frames) override {
        for (; frames > 0; --frames) {
            ++frame_number;
            runtime_.tick();
        }
    }

    void signal() override {
        std::uint32_t id = 0;
        for (auto& each : signals_) {
            if (is_signalled(++id) || signals_all_) runtime_.set(each);
        }
    }

    void give_cues() override {
        for (const std::uint32_t id : cues_in(1)) runtime_.set(signals_[id - 1]);
        cues_in(1).clear();
    }

    double sum_tweened() override { return std::accumulate(tweened.begin(), tweened.end(), 0.0); }

    void stop(std::span<const std::uint32_t> ids) override {
        for (const std::uint32_t id : ids) runtime_.stop(handles_[id - 1]);
        runtime_.settle();
        handles_.clear();
    }

private:
    template <auto script, class... Args>
    typename Runtime::Handle spawn(Args... args) {
        return runtime_.spawn([args...](typename Runtime::Self& self) { return script(self, args...); });
    }

    template <auto script, class... Args>
    void spawn_each(std::uint32_t count, Args... args) {
        for (std::uint32_t id = 1; id <= count; ++id) spawn<script>(id, args...);
    }

    std::deque<typename Runtime::Signal> signals_;  // Outlives the coroutines that wait on it.
    Runtime runtime_;
    std::vector<typename Runtime::Handle> handles_;
    bool signals_all_ = false;
};

}  // namespace bench
