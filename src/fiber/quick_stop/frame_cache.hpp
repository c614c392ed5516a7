#pragma once

// A quick stop ends a fiber without throwing, when nothing would catch the throw. The unwind tables say
// whether anything would, and which frames have destructors. This folder reads them, on x86-64 ELF systems;
// -Dquick_stop=false leaves it out.

#include "fiber/fiber.hpp"
#include "fiber/quick_stop/frame_rule.hpp"

namespace weft::detail {

// The registers of a frame that is in the middle of a call. Assembly relies on this layout.
struct Frame {
    std::array<std::uintptr_t, preserved_registers.size()> preserved;
    std::uintptr_t stack_pointer;
    std::uintptr_t goes_on_at;
};

// Remembers the rule for each return address. It belongs to one thread at a time.
class FrameCache {
public:
    explicit FrameCache(Heap* heap) noexcept : heap_(heap) {}

    static constexpr std::uintptr_t no_cleanups = 0;
    static constexpr std::uintptr_t must_throw = 1;

    // If an exception thrown in place of this call would reach the entry function of `fiber`, which must be
    // the running one, gives the end of the last frame in which it would run destructors. Whatever is unknown
    // or doubtful gives must_throw. It is not noexcept, or g++ would leave the call out of its caller's
    // table.
    [[nodiscard]] std::uintptr_t find_cleanups(const Fiber& fiber);

    // Moves `frame` outwards to the next landing pad, or else until its stack pointer reaches `end`, which
    // find_cleanups() must have given for this stack. Returns false if it meets anything unknown.
    [[nodiscard]] bool unwind(Frame& frame, std::uintptr_t end) noexcept;

private:
    struct Entry {
        std::uintptr_t return_address;
        FrameRule rule;
    };
    static constexpr unsigned index_bits = 10;
    static constexpr std::size_t most_probes = 4;
    using Table = std::array<Entry, (std::size_t{1} << index_bits) + most_probes>;

    // The reference is good until the next call.
    const FrameRule& rule_for(std::uintptr_t return_address) noexcept;
    bool forget_if_libraries_changed() noexcept;

    Heap* heap_;
    std::unique_ptr<Table, FreeBlock> table_;
    std::uint64_t library_changes_ = 0;
};

}  // namespace weft::detail
