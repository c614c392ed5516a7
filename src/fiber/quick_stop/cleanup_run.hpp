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
    // The C++ runtime takes every exception to have its own header in front. When one reaches a noexcept
    // function built by a recent g++, std::terminate reads a type_info* from there, which must be null.
    [[maybe_unused]] alignas(16) std::byte header_[96];
    [[maybe_unused]] alignas(16) std::byte exception_[32];
    [[maybe_unused]] std::uintptr_t end_;
    [[maybe_unused]] void (*finish_)() noexcept;
};

}  // namespace weft::detail
