// The workloads that every contender runs, written once against Game and Sequence.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "harness/memory.hpp"
#include "work/workload.hpp"

namespace bench {
namespace {

using MakeGame = std::unique_ptr<Game> (*)();
using MakeSequence = std::unique_ptr<Sequence> (*)();

class Elements final : public Workload {
public:
    Elements(std::uint32_t batch, MakeSequence make) : batch_(batch), sequence_(make()) {}

    void step() override {
        sequence_->consume(batch_);
        asked_ += batch_;
    }
    [[nodiscard]] Tally expected() const override { return {asked_, asked_ * (asked_ + 1) / 2}; }

private:
    std::uint32_t batch_;
    std::unique_ptr<Sequence> sequence_;
    std::uint64_t asked_ = 0;
};

/// A game whose every step runs one frame or more of `count` coroutines.
class GameWorkload : public Workload {
public:
    GameWorkload(std::uint32_t count, MakeGame make, Script script, int depth = 0)
        : count_(count), script_(script), depth_(depth), game_(make()) {}

    [[nodiscard]] Tally expected() const override {
        return expected_tally(script_, count_, depth_, frame_number);
    }

protected:
    void start_all() { game_->start(script_, count_, depth_); }
    [[nodiscard]] Game& game() const { return *game_; }
    [[nodiscard]] std::uint32_t count() const { return count_; }

private:
    std::uint32_t count_;
    Script script_;
    int depth_;
    std::unique_ptr<Game> game_;
};

/// Coroutines that live as long as the game.
class Frames : public GameWorkload {
public:
    Frames(std::uint32_t count, MakeGame make, Script script, int depth = 0)
        : GameWorkload(count, make, script, depth) {
        start_all();
        if (script == Script::Timer || script == Script::Polled) {
            game().run_frames(longest_delay_frames);
        }
    }

    void step() override { game().run_frames(1); }
};

class Level final : public Frames {
public:
    Level(std::uint32_t count, MakeGame make) : Frames(count, make, Script::Level) {
        // A second of play puts the actors out of step with each other, and with their order in memory.
        for (int frame = 0; frame < 60; ++frame) Level::step();
    }

    void step() override {
        game().give_cues();
        game().run_frames(1);
    }
};

class Polls final : public Frames {
public:
    Polls(std::uint32_t count, MakeGame make) : Frames(count, make, Script::Polled) {}

    [[nodiscard]] std::uint64_t operations() const override { return frame_number * count(); }
};

class IdleFrames final : public Frames {
public:
    IdleFrames(std::uint32_t count, MakeGame make) : Frames(count, make, Script::Sleeper) {}

    void step() override { game().run_frames(idle_frames_per_step); }
    [[nodiscard]] std::uint64_t operations() const override { return frame_number; }
};

class Tweens final : public Frames {
public:
    Tweens(std::uint32_t count, MakeGame make) : Frames(count, make, Script::Tween) {}

    [[nodiscard]] std::uint64_t operations() const override { return frame_number * count(); }
    [[nodiscard]] Tally expected() const override {
        const double ids = 0.5 * count() * (count() + 1);
        const double sum = ids * static_cast<double>(frame_number) * frame_seconds / sleeper_seconds;
        if (std::abs(game().sum_tweened() - sum) > 1e-9 * sum)
            throw std::runtime_error("wrong work: a tween is off");
        return {};
    }
};

/// Coroutines that are signalled before each frame.
class Races : public Frames {
public:
    Races(std::uint32_t count, MakeGame make, Script script = Script::Race) : Frames(count, make, script) {}

    void step() override {
        game().signal();
        game().run_frames(1);
    }
};

/// Runs as many races as its size, and reports how much memory grew.
class RaceMemory final : public Races {
public:
    RaceMemory(std::uint32_t races, MakeGame make) : Races(std::min(races, 1000U), make), races_(races) {
        for (int frame = 0; frame < 10; ++frame) Races::step();
        before_ = resident_bytes();
    }

    void step() override {
        for (const std::uint64_t end = tally.count + races_; tally.count < end;) {
            const std::uint64_t earlier = tally.count;
            Races::step();
            if (tally.count == earlier) throw std::runtime_error("no race ended in a whole frame");
        }
    }
    [[nodiscard]] Figures figures() const override {
        return {{"grown_kib", (resident_bytes() - before_) / 1024}};
    }

private:
    std::uint32_t races_;
    double before_ = 0;
};

/// Coroutines that start and finish within one step.
class Lifetimes final : public GameWorkload {
public:
    using GameWorkload::GameWorkload;

    void step() override {
        start_all();
        game().run_frames(1);
    }
};

class Stops final : public GameWorkload {
public:
    Stops(std::uint32_t count, MakeGame make) : GameWorkload(count, make, Script::Guarded), ids_(count) {
        std::iota(ids_.begin(), ids_.end(), 1);
        std::shuffle(ids_.begin(), ids_.end(), std::mt19937(count));
    }

    void prepare() override { start_all(); }
    void step() override {
        game().stop(ids_);
        game().run_frames(1);  // Whatever a stop leaves for the next frame to clear up is part of its cost.
    }

private:
    std::vector<std::uint32_t> ids_;
};

}  // namespace

void enter_shared_work(Catalogue& catalogue, const Contender& contender) {
    const std::string& who = contender.name;
    const MakeGame game = contender.game;
    const std::vector<std::uint32_t> thousand{1'000};
    const std::vector<std::uint32_t> decades{1'000, 10'000, 100'000};

    enter<Level>(catalogue, who, {"level", "An action in a level of varied scripts", decades}, game);
    enter<Elements>(catalogue, who, {"generator", "A generator's element, in batches", thousand},
                    contender.generator);
    enter<Frames>(
        catalogue, who,
        {"busy", "A resume, with every coroutine busy", {1, 10, 100, 1'000, 10'000, 100'000, 1'000'000}},
        game, Script::Busy);
    enter<Frames>(catalogue, who, {"afresh8", "A resume, calling afresh to depth 8", decades}, game,
                  Script::Afresh, 8);
    enter<Frames>(catalogue, who, {"timers", "A timer wait, with random periods", decades}, game,
                  Script::Timer);
    enter<Frames>(catalogue, who, {"due", "A timer wait, due in each frame", decades}, game, Script::Due);
    enter<Races>(catalogue, who, {"event", "A wake by an event", decades}, game, Script::Woken);
    enter<Tweens>(catalogue, who, {"tween", "A frame of a tween", decades}, game);
    const auto swept = [&thousand](const char* name, const std::string& title) {
        return Work{name, title + ", with the caches swept", thousand, Pace::Swept};
    };
    enter<Frames>(catalogue, who, swept("swept_busy", "A resume"), game, Script::Busy);
    enter<Frames>(catalogue, who, swept("swept_due", "A timer wait, due in each frame"), game, Script::Due);
    enter<Tweens>(catalogue, who, swept("swept_tween", "A frame of a tween"), game);
    enter<Level>(catalogue, who, swept("swept_level", "An action in a level"), game);
    enter<Polls>(catalogue, who, {"polled", "A poll of a waiting coroutine's condition", decades}, game);
    enter<Lifetimes>(catalogue, who, {"start", "Start and finish with no wait, in batches", thousand}, game,
                     Script::Instant);
    enter<Lifetimes>(catalogue, who, {"churn", "Start, wait one frame and finish", decades}, game,
                     Script::Brief);
    enter<Stops>(catalogue, who, {"stop", "A stop that runs one destructor", decades, Pace::Prepared}, game);
    enter<Races>(catalogue, who, {"race", "A race between a signal and a timeout", decades}, game);
    if (who != "weft") return;  // The rest compare weft with itself.
    enter<IdleFrames>(catalogue, who, {"sleepers", "A frame with no sleeper due", {0, 100'000}}, game);
    enter<RaceMemory>(catalogue, who,
                      {"race_memory", "Races against an hour-long timer", {1'000'000}, Pace::Once}, game);
}

}  // namespace bench
