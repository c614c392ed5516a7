#include "base/outside.hpp"

#include "core/core.hpp"
#include "fiber/shared_stacks.hpp"

#include <charconv>

namespace weft::detail {
namespace {

class Message {
public:
    Message& operator<<(std::string_view part) noexcept {
        length_ += part.copy(text_.data() + length_, text_.size() - length_);
        return *this;
    }
    Message& operator<<(std::uint64_t number) noexcept {
        std::array<char, 20> digits{};
        const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
        return *this << std::string_view(digits.data(), static_cast<std::size_t>(end - digits.data()));
    }
    Message& operator<<(const Task& task) noexcept {
        const Result& result = *task.result;
        *this << "coroutine #" << task.id;
        if (!result.name.empty()) *this << " '" << std::string_view(result.name).substr(0, 1024) << "'";
        if (result.started_at.file == nullptr) return *this;
        return *this << " (started at " << result.started_at.file << ":"
                     << static_cast<std::uint64_t>(result.started_at.line) << ")";
    }

    std::string_view finish(const Stack& stack, std::string_view remedy) noexcept {
        const std::size_t size = stack.chunk->pool->requested_size();
        *this << ". Its stack size is " << size << " bytes (" << size / 1024 << " KiB). Raise it with "
              << remedy << ", or look for endless recursion and large local variables.\n";
        return {text_.data(), length_};
    }

private:
    std::array<char, 4096> text_{};
    std::size_t length_ = 0;
};

bool is_in_guard(const Stack& stack, std::uintptr_t address, bool or_inside) noexcept {
    const auto low = reinterpret_cast<std::uintptr_t>(stack.low);
    return address - (low - memory::guard_size) < memory::guard_size + (or_inside ? stack.size : 0);
}

}  // namespace

constinit thread_local decltype(&report_overflow) report_other_overflow = nullptr;

// The stack need not be the running coroutine's: a callback may run on it, or a switch be half done.
WEFT_OPAQUE void report_overflow(std::uintptr_t address, bool is_certain,
                                 void (*print)(std::string_view)) noexcept {
    if (report_other_overflow != nullptr) report_other_overflow(address, is_certain, print);
    Message message;
    message << "weft: stack overflow in ";
    for (const Inbox& inbox : Inbox::all_unlocked()) {
        if (inbox.core().home_thread() != raw_thread_state.id) continue;
        for (const Task& task : inbox.core().tasks) {
            if (!is_in_guard(task.fiber.stack, address, is_certain)) continue;
            return print(
                (message << task)
                    .finish(task.fiber.stack, "StartOptions::stack_size or SchedulerOptions::stack_size"));
        }
    }
    for (const auto* lease = shared_stacks::newest_lease; lease != nullptr; lease = lease->older) {
        if (!is_in_guard(lease->stack, address, is_certain)) continue;
        message << "a generator's body";
        if (raw_thread_state.running != nullptr) message << ", stepped by " << *raw_thread_state.running;
        return print(message.finish(lease->stack, "the stack_size argument of the Generator"));
    }
}

}  // namespace weft::detail
