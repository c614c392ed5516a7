#include "core/switching.hpp"

#include <weft/when_each.hpp>

namespace weft::detail {

SpareBlock::SpareBlock(std::size_t size) : size_(std::max<std::size_t>(size, 1)) {
    Core& core = *running_task("when_each() went on").core;
    scheduler_ = core.id;
    start = core.spare_blocks.take(core.heap, size_, alignof(std::max_align_t));
}

// In a generator, it may outlive its scheduler.
SpareBlock::~SpareBlock() {
    const Task* self = this_thread().running;
    self != nullptr && self->core->id == scheduler_ ? self->core->spare_blocks.keep(start, size_)
                                                    : free_block(start);
}

std::uint32_t last_stamp(const Coroutine<>* /*kind*/) {
    return running_task("when_each() was begun").core->stamp();
}

std::uint32_t stamp_of(const Coroutine<>& done) noexcept {
    const Result* result = Result::of(done);
    return result != nullptr ? result->ended_in : 0;
}

std::size_t wait_for_first_done(std::size_t count, FunctionRef<std::size_t()> first_done,
                                FunctionRef<WaitOutcome()> race) {
    Escort* escort = count != 1 ? this_escort() : nullptr;
    const auto is_replaying = [escort] { return escort != nullptr && escort->is_replaying(); };
    if (const std::size_t first = is_replaying() ? count : first_done(); first != count) {
        check_stop();
        if (escort != nullptr) escort->on_race(first);
        return first;
    }
    const WaitOutcome outcome = race();
    if (outcome.end == WaitEnd::Stopped) throw_stop();
    if (outcome.end != WaitEnd::Ended) return count;
    const std::size_t first = is_replaying() ? count : first_done();
    if (first == count || first == outcome.index) return outcome.index;
    if (escort != nullptr) escort->on_race_overruled(first);
    return first;
}

}  // namespace weft::detail
