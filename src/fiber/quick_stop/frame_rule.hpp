#pragma once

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

// What the unwind tables say about a frame that is in the middle of a call.
struct FrameRule {
    // The frame ends this far above its stack pointer or frame pointer, just past its own return address.
    // It is 0 if the tables cannot be read, or use a rule that is not known here.
    std::uint32_t size = 0;
    std::uint8_t saved_frame_pointer = 0;  // how many words below that end the caller's is; 0 if not saved
    bool from_frame_pointer = false;
    OnThrow on_throw = OnThrow::Unknown;
    bool may_be_unloaded = true;
};

[[nodiscard]] FrameRule read_frame_rule(std::uintptr_t return_address) noexcept;

}  // namespace weft::detail
