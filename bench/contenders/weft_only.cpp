// Work that compares weft with itself: owners and the stack pool.
#include <array>
#include <deque>
#include <optional>

#include "contenders/weft.hpp"
#include "harness/memory.hpp"
#include "work/workload.hpp"

namespace bench {
namespace {

/// Starts coroutines `first` to `last` on a scheduler or an owner.
template <auto script, class Host>
void start(Host& host, std::uint32_t first, std::uint32_t last) {
    for (std::uint32_t id = first; id <= last; ++id) {
        host.start_coroutine([id] { script(WeftRuntime::self, id); });
    }
}

class WeftWorkload : public Workload {
public:
    WeftWorkload(std::uint32_t count, Script script) : count_(count), script_(script) {}

    void step() override { tick(); }
    [[nodiscard]] Tally expected() const override { return expected_tally(script_, count_, 0, frame_number); }

protected:
    void tick() {
        ++frame_number;
        scheduler_->tick(frame_seconds);
    }
    void renew_scheduler() { scheduler_.emplace(); }
    weft::Scheduler& scheduler() { return *scheduler_; }
    [[nodiscard]] std::uint32_t count() const { return count_; }

private:
    std::uint32_t count_;
    Script script_;
    std::optional<weft::Scheduler> scheduler_{std::in_place};
};

/// Owners with one sleeper each.
class IdleOwners final : public WeftWorkload {
public:
    explicit IdleOwners(std::uint32_t count) : WeftWorkload(count, Script::Sleeper) {
        for (std::uint32_t id = 1; id <= count; ++id)
            start<WeftScripts::sleeper>(owners_.emplace_back(scheduler()), id, id);
    }

    void step() override {
        for (int frame = 0; frame < idle_frames_per_step; ++frame) tick();
    }
    [[nodiscard]] std::uint64_t operations() const override { return frame_number; }

private:
    std::deque<weft::Owner> owners_;
};

enum class Pool { Cold, Reserved, Warm };

/// Starts many coroutines in one frame of a new scheduler.
class Burst final : public WeftWorkload {
public:
    Burst(std::uint32_t count, Pool pool) : WeftWorkload(count, Script::Brief), pool_(pool) {}

    void prepare() override {
        renew_scheduler();
        if (pool_ == Pool::Reserved) scheduler().reserve(count());
        if (pool_ == Pool::Warm) step();
    }
    void step() override {
        start<WeftScripts::brief>(scheduler(), 1, count());
        tick();
    }
    [[nodiscard]] std::uint64_t operations() const override {
        return pool_ == Pool::Warm ? tally.count / 2 : tally.count;
    }

private:
    Pool pool_;
};

/// Touches half of a default stack, then waits a frame.
void deep_call(WeftRuntime::Self& self, std::uint32_t id) {
    std::array<volatile char, std::size_t{128} * 1024> buffer;
    for (std::size_t offset = buffer.size(); offset > 0; offset -= 1024) buffer[offset - 1] = 1;
    WeftScripts::brief(self, id);
}

enum class Release { Trim, Gradual };

/// Reports the share of a burst's memory that is still held afterwards.
template <auto script>
class GiveBack final : public WeftWorkload {
public:
    GiveBack(std::uint32_t count, Release release) : WeftWorkload(count, Script::Brief), release_(release) {}

    void step() override {
        start<script>(scheduler(), 1, count());
        peak_ = resident_bytes();
        tick();
        if (release_ == Release::Trim) {
            scheduler().trim();
        } else {
            for (int frame = 0; frame < 60 * 60; ++frame) scheduler().tick(frame_seconds);
        }
    }
    [[nodiscard]] Figures figures() const override {
        return {{"kept_percent", 100 * (resident_bytes() - before_) / std::max(peak_ - before_, 1.0)}};
    }

private:
    Release release_;
    double before_ = resident_bytes();
    double peak_ = 0;
};

}  // namespace

void enter_weft_work(Catalogue& catalogue) {
    const std::string who = "weft";
    enter<IdleOwners>(catalogue, who, {"idle_owners", "A frame with no owner's coroutine due", {100'000}});

    const auto once = [](const char* name, const char* title, std::uint32_t size) {
        return Work{name, title, {size}, Pace::Once};
    };
    enter<Burst>(catalogue, who, once("burst_cold", "A start in a burst, pool empty", 10'000), Pool::Cold);
    enter<Burst>(catalogue, who, once("burst_reserved", "A start in a burst, after reserve()", 10'000),
                 Pool::Reserved);
    enter<Burst>(catalogue, who, once("burst_warm", "A start in a burst, pool warm", 10'000), Pool::Warm);
    enter<GiveBack<WeftScripts::brief>>(catalogue, who, once("trim", "A burst, then trim()", 10'000),
                                        Release::Trim);
    enter<GiveBack<WeftScripts::brief>>(catalogue, who, once("decay", "A burst, then a quiet minute", 10'000),
                                        Release::Gradual);
    enter<GiveBack<deep_call>>(catalogue, who, once("trim_deep", "Deep calls, then trim()", 100),
                               Release::Trim);
    enter<GiveBack<deep_call>>(catalogue, who, once("decay_deep", "Deep calls, then a quiet minute", 100),
                               Release::Gradual);
}

}  // namespace bench
