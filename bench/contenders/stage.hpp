// Work that is written as two short functions: one that sets a scene, and one that is timed.
#pragma once

#include <deque>
#include <optional>
#include <weft/weft.hpp>

#include "work/workload.hpp"

namespace bench {

/// A scheduler, and the things that a scene keeps between its two functions.
struct Stage {
    weft::Scheduler& scheduler;
    std::uint32_t count;
    weft::Event event{};
    weft::Channel<int> channel{};
    weft::Mutex mutex{};
    std::shared_ptr<void> extra{};
    std::uint64_t done = 0;  ///< For scripts to count their work in.
    std::vector<weft::Coroutine<>> handles{};
    std::deque<weft::Owner> owners{};

    void tick() { scheduler.tick(frame_seconds); }
    weft::Owner& new_owner() { return owners.emplace_back(scheduler); }

    /// Starts `script(stage)` `count` times.
    template <class Script>
    void start_each(weft::CoroutineStarter& host, Script script) {
        handles.reserve(count);
        for (std::uint32_t n = 0; n < count; ++n)
            handles.push_back(host.start_coroutine([this, script] { script(*this); }));
    }
    template <class Script>
    void start_each(Script script) {
        start_each(scheduler, script);
    }
    /// Runs `action`, and adds the number of coroutines that have ended in it to `done`.
    template <class Action>
    void count_ended(Action action) {
        const std::size_t before = scheduler.coroutine_count();
        action();
        done += before - scheduler.coroutine_count();
    }
};

using Act = void (*)(Stage&);

/// The timed function must add exactly the stage's `count` to its `done`. At Pace::Steady the scene is set
/// once.
class Scene final : public Workload {
public:
    Scene(std::uint32_t count, Act set, Act timed) : count_(count), set_(set), timed_(timed) { set_anew(); }
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene() override { scheduler_.stop_all_coroutines(); }

    void prepare() override { set_anew(); }
    void step() override {
        stage_->done = 0;
        timed_(*stage_);
        tally.count += stage_->done;
        ++steps_;
    }
    [[nodiscard]] Tally expected() const override { return {steps_ * count_, 0}; }

private:
    void set_anew() {
        scheduler_.stop_all_coroutines();
        stage_.reset();
        scheduler_.tick(frame_seconds);
        stage_.reset(new Stage{scheduler_, count_});
        set_(*stage_);
    }

    std::uint32_t count_;
    Act set_;
    Act timed_;
    weft::Scheduler scheduler_;
    std::unique_ptr<Stage> stage_;
    std::uint64_t steps_ = 0;
};

inline void enter_scene(Catalogue& catalogue, const Work& work, Act set, Act timed) {
    enter<Scene>(catalogue, "weft", work, set, timed);
}

inline void one_frame(Stage& stage) { stage.tick(); }

}  // namespace bench
