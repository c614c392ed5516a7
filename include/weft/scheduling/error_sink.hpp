#pragma once

#include <cstdint>
#include <exception>

namespace weft {

/// Where an error goes that has no caller to be thrown to: one scheduler's `on_error`. It is a small value
/// that any thread may use, and that may outlive the scheduler.
class ErrorSink {
public:
    /// A sink that prints to stderr.
    ErrorSink() noexcept = default;
    /// That of `Scheduler::find_current()`.
    [[nodiscard]] static ErrorSink current() noexcept;

    /// Whether it was made for a scheduler.
    explicit operator bool() const noexcept { return scheduler_ != 0; }

    /// Reports `error`: at once on the scheduler's thread, in its next Update from another, and to stderr if
    /// it is gone. `source` is a string literal that says where the error came from.
    void report(const char* source, const std::exception_ptr& error) const noexcept;

private:
    std::uint32_t scheduler_ = 0;
};

}  // namespace weft
