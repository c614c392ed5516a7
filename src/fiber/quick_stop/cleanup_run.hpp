#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::detail {

// Runs a stack's destructors as a throw would, where nothing can catch it. A throw first walks the stack to
// find its catch; this leaves that walk out, and so takes half as long. It must lie outside those frames.
class CleanupRun {
public:
    // Unwinds each frame that ends at or below `end`, with std::uncaught_exceptions() at 1, and then calls
    // `finish`, which must not return. This returns only if the unwinder has failed.
    void begin(std::uintptr_t end, void (*finish)() noexcept);

private:
    alignas(16) std::byte exception_[32];
    std::uintptr_t end_;
    void (*finish_)() noexcept;
};

}  // namespace weft::detail
