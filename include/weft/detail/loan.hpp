#pragma once

#include <weft/detail/function_ref.hpp>
#include <weft/lowlevel.hpp>

#include <memory>
#include <optional>

namespace weft::detail {

// One await(). The awaitable may be using the script's locals, so the script has lent it its stack, and may
// not unwind before it has completed. This lives on that stack.
class Loan : public Link<Loan> {
public:
    // The address of a C++20 coroutine for the awaitable to resume, on any thread.
    [[nodiscard]] void* make_continuation() noexcept;
    // Returns once that has been resumed. Whatever it throws, a stop included, the awaitable has completed.
    // If it throws although the awaitable has a result, `discard` is called to take that result.
    void wait(FunctionRef<void()> cancel, FunctionRef<void()> discard, SourceLocation where);
    // For a script that is given up: `stacks` is held until the awaitable has completed.
    void keep_until_complete(std::shared_ptr<void> stacks) noexcept;

    // Waitable.
    [[nodiscard]] bool ready() const noexcept;
    void park(Waker waker) noexcept;
    static void withdraw() noexcept {}
    static WaitDescription describe() noexcept { return {.what = "a C++20 awaitable", .needs_result = true}; }

private:
    struct Continuation;
    struct CoroutineFrame {
        alignas(16) std::byte room[112];
        Loan* loan;
    };

    Continuation continuation();
    void complete() noexcept;
    void discard_result() noexcept;

    CoroutineFrame frame_;
    Waker waker_;
    std::shared_ptr<void> kept_;
    std::optional<FunctionRef<void()>> discard_;
    bool was_resumed_ = false;  // Otherwise the continuation has been destroyed.
    bool is_complete_ = false;
};

}  // namespace weft::detail
