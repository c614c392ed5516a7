#pragma once

// What lies beneath Waker::wake_when().

#include <cstddef>
#include <cstdint>
#include <new>

namespace weft::detail {

struct Task;

// A copy of a predicate, in an array of them.
struct Poll {
    enum class State : std::uint8_t {
        Plain,      // Just ask it.
        New,        // It is not asked in the frame in which it was added.
        Disturbed,  // Look at the coroutine first: it may be paused, stopped, guarded or already woken.
        Asleep,     // until a pause ends
        Gone,
    };
    using Ask = bool (*)(Poll*& at, const Poll* end, Task*& asking_for);

    Ask ask;
    alignas(void*) std::byte test[24];
    Task* task;
    State state;
    bool new_and_disturbed;
    std::uint32_t slot;
    std::uint64_t ticket;
    std::uint32_t first_round;  // in which it may be asked

    static constexpr bool has_room_for(std::size_t size, std::size_t alignment) noexcept {
        return size <= sizeof(test) && alignment <= alignof(void*);
    }
};

// Asks `*at`, and goes on through the plain polls of the same type that follow it, so that a crowd which
// waits for the same thing costs one call. Leaves `at` on the last that it asked, and gives that one's
// answer.
template <class Test>
bool ask_all_alike(Poll*& at, const Poll* end, Task*& asking_for) {
    for (Poll* poll = at;; at = poll) {
        asking_for = poll->task;
        if (static_cast<bool>((*std::launder(reinterpret_cast<Test*>(poll->test)))())) return true;
        if (poll->state != Poll::State::Plain) return false;
        for (++poll; poll != end && poll->state != Poll::State::Plain; ++poll) {
            if (poll->state != Poll::State::Gone) return false;
        }
        if (poll == end || poll->ask != ask_all_alike<Test>) return false;
    }
}

}  // namespace weft::detail
