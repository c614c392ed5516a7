#pragma once

#include <array>
#include <cstdint>

#if defined(__x86_64__) && defined(__ELF__) && !defined(__ILP32__) && !defined(WEFT_NO_QUICK_STOP)
#define WEFT_QUICK_STOP 1
#endif

namespace weft::detail {

// What an exception would do in a frame.
enum class OnThrow : std::uint8_t {
    Passes,
    CleansUp,  // It runs destructors, and no catch.
    Unknown,   // It may be caught, or meet a noexcept, or another language.
};

// DWARF's numbers for the registers that a call preserves: rbp, which is the frame pointer, rbx, and r12 to
// r15.
inline constexpr std::array<std::uint8_t, 6> preserved_registers{6, 3, 12, 13, 14, 15};

// What the unwind tables say about a frame that is in the middle of a call.
struct FrameRule {
    std::uintptr_t landing_pad = 0;  // the code that runs its destructors, if it cleans up
    // The frame ends this far above its stack pointer or frame pointer, just past its own return address.
    // It is 0 if the tables cannot be read, or use a rule that is not known here.
    std::uint32_t size = 0;
    // How many words below that end each of the caller's preserved registers is; 0 if it is not saved.
    std::array<std::uint8_t, preserved_registers.size()> saved{};
    std::uint16_t pushed_arguments = 0;  // in bytes; the landing pad expects them to be gone
    bool from_frame_pointer = false;
    OnThrow on_throw = OnThrow::Unknown;
    bool may_be_unloaded = true;
};

[[nodiscard]] FrameRule read_frame_rule(std::uintptr_t return_address) noexcept;

}  // namespace weft::detail
