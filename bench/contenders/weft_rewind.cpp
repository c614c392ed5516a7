// Checkpoints of busy scripts. Times are for each script.
#include <weft/rewind.hpp>

#include "bench_config.hpp"
#include "work/workload.hpp"

namespace bench {
namespace {

enum class Act { Save, Restore, Copy, RewindEight };

class Rewinding final : public Workload {
public:
    Rewinding(std::uint32_t count, Act act) : count_(count), act_(act) {
        simulation_.step(count, frame_seconds);
        while (simulation_.frame() != 2 * ring_.size()) play();
        from_.assign(newest().size(), 1);
        to_.resize(from_.size());
    }

    void step() override {
        if (act_ == Act::Save) simulation_.save(newest());
        if (act_ == Act::Restore) simulation_.restore(newest());
        if (act_ == Act::Copy) std::memcpy(to_.data(), from_.data(), from_.size());
        if (act_ == Act::RewindEight) {
            simulation_.restore(ring_[(simulation_.frame() - 8) % ring_.size()]);
            for (int frame = 0; frame < 8; ++frame) play();
        }
        ++frame_number;
        tally.add(act_ == Act::Copy ? resumes_each * to_.back() : simulation_.view() / count_, count_);
    }
    [[nodiscard]] Tally expected() const override {
        return {frame_number * count_, frame_number * count_ * resumes_each};
    }
    [[nodiscard]] Figures figures() const override { return {{"checkpoint_bytes", from_.size()}}; }

private:
    static constexpr std::uint64_t resumes_each = 18;

    weft::Checkpoint& newest() { return ring_[simulation_.frame() % ring_.size()]; }
    void play() {
        simulation_.step(0, frame_seconds);
        simulation_.save(newest());
    }

    std::uint32_t count_;
    Act act_;
    weft::Simulation<std::uint32_t, char, std::uint64_t> simulation_{WEFT_BENCH_REWIND};
    std::array<weft::Checkpoint, 9> ring_;
    std::vector<unsigned char> from_, to_;
};

}  // namespace

void enter_weft_rewinds(Catalogue& catalogue) {
    const std::vector<std::uint32_t> sizes{100, 1'000, 10'000};
    enter<Rewinding>(catalogue, "weft", {"checkpoint_save", "Saving a checkpoint", sizes}, Act::Save);
    enter<Rewinding>(catalogue, "weft", {"checkpoint_restore", "Restoring a checkpoint", sizes},
                     Act::Restore);
    enter<Rewinding>(catalogue, "weft", {"checkpoint_memcpy", "A memcpy of as many bytes", sizes}, Act::Copy);
    enter<Rewinding>(catalogue, "weft", {"rewind", "Rewinding 8 frames, played and saved again", sizes},
                     Act::RewindEight);
}

}  // namespace bench
