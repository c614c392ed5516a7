#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::detail {

class FrameCache;
struct Frame;

// Runs a stack's destructors as a throw would, where nothing can catch it. It jumps straight to each landing
// pad, by the rules in a FrameCache. It must lie outside those frames.
class CleanupRun {
public:
    // Unwinds each frame that ends at or below `end`, with std::uncaught_exceptions() at 1, and then calls
    // `finish`, which must not return. This returns only if the unwinder has failed.
    void begin(FrameCache& cache, std::uintptr_t end, void (*finish)() noexcept);

private:
    // Returns only if the next step must be left to the runtime's unwinder.
    void go_on(Frame& frame) noexcept;

    // The C++ runtime takes every exception to have its own header in front. When one reaches a noexcept
    // function built by a recent g++, std::terminate reads a type_info* from there, which must be null.
    [[maybe_unused]] alignas(16) std::byte header_[96];
    [[maybe_unused]] alignas(16) std::byte exception_[32];
    [[maybe_unused]] FrameCache* cache_;
    [[maybe_unused]] std::uintptr_t end_;
    [[maybe_unused]] void (*finish_)() noexcept;
};

}  // namespace weft::detail
