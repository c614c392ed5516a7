#pragma once

#include "core/current.hpp"
#include "fiber/shared_stacks.hpp"

#include <weft/generator.hpp>

namespace weft::detail {

// All of a generator, of which its header sees only the first part.
struct Generation : GeneratorState, OnHeap {
    enum class Life : std::uint8_t { Fresh, Begun, Ended, GivenUp, Done, LostToStop };

    // For one that is made while this scheduler, if any, is current.
    explicit Generation(const Core* core) noexcept
        : stacks(core != nullptr ? core->generator_stacks : nullptr),
          types_read(core != nullptr ? core->heap : nullptr) {}

    Context driver;
    std::optional<Fiber> fiber;  // once the body has begun
    // While the body runs: where it is noted as the innermost, and the one that was so before.
    GeneratorState** noted_in = nullptr;
    GeneratorState* outer = nullptr;

    Life life = Life::Fresh;
    std::size_t references = 1;
    std::exception_ptr error;
    void* unused = nullptr;
    bool passes_stop_on = false;  // The driver's stop was thrown in the body.
    std::size_t requested_size = 0;
    shared_stacks::Lease* lease = nullptr;
    std::unique_ptr<GeneratorBody> body;
    std::shared_ptr<StackPools> stacks;
    Vector<HeldType> types_read;  // See note_element_read().

    [[nodiscard]] bool is_running() const noexcept { return life == Life::Begun && current == nullptr; }

    void enter_body(ThreadState& thread) noexcept {
        current = nullptr;
        noted_in = thread.running != nullptr ? &thread.running->generator : &thread.generator;
        outer = std::exchange(*noted_in, this);
    }
    void leave_body(void* element) noexcept {
        current = element;
        *noted_in = outer;
    }
};

}  // namespace weft::detail
