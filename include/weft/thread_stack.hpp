#pragma once

#include <weft/detail/function_ref.hpp>

#include <concepts>
#include <optional>
#include <utility>

namespace weft {

namespace detail {
void call_on_thread_stack(FunctionRef<void()> function);
}

/// Calls `function` on the thread's own stack, for Java and others that check where they run. It gives what
/// that returns, and passes on what it throws. A wait in it throws UsageError.
template <std::invocable F>
std::invoke_result_t<F&> on_thread_stack(F&& function) {
    using Value = std::invoke_result_t<F&>;
    if constexpr (std::is_void_v<Value>) {
        detail::call_on_thread_stack([&] { function(); });
    } else {
        struct Kept {
            Value value;
        };
        std::optional<Kept> kept;
        detail::call_on_thread_stack([&] { kept.emplace(Kept{function()}); });
        return std::forward<Value>(kept->value);
    }
}

}  // namespace weft
