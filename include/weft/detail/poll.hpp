#pragma once

// What lies beneath Waker::wake_when() and tween(): functions that the scheduler calls in each frame, while
// their coroutines sleep.

#include <cstddef>
#include <cstdint>
#include <new>

namespace weft::detail {

struct Task;

enum class PollState : std::uint8_t {
    Plain,      // Just ask it.
    New,        // It is not asked in the frame in which it was added.
    Disturbed,  // Look at the coroutine first: it may be paused, stopped, guarded or already woken.
    Asleep,     // until a pause ends
    Gone,
};

// A copy of such a function, in an array of them. It gives true when its wait is over.
template <std::size_t Room>
struct BasicPoll {
    using Ask = bool (*)(BasicPoll*& at, const BasicPoll* end, Task*& asking_for);

    Ask ask;
    Task* task;
    std::uint64_t ticket;
    std::uint32_t slot;
    std::uint32_t first_round;  // in which it may be asked
    PollState state;
    bool new_and_disturbed;
    alignas(void*) std::byte test[Room];

    static constexpr bool has_room_for(std::size_t size, std::size_t alignment) noexcept {
        return size <= Room && alignment <= alignof(void*);
    }
};

// These take one cache line, and two.
using Poll = BasicPoll<24>;
using TweenPoll = BasicPoll<88>;

// Asks `*at`, and goes on through the plain polls of the same type that follow it, so that a crowd which
// waits for the same thing costs one call. Leaves `at` on the last that it asked, and gives that one's
// answer.
template <class Test, class Entry = Poll>
bool ask_all_alike(Entry*& at, const Entry* end, Task*& asking_for) {
    for (Entry* poll = at;; at = poll) {
        asking_for = poll->task;
        if (static_cast<bool>((*std::launder(reinterpret_cast<Test*>(poll->test)))())) return true;
        if (poll->state != PollState::Plain) return false;
        for (++poll; poll != end && poll->state != PollState::Plain; ++poll) {
            if (poll->state != PollState::Gone) return false;
        }
        if (poll == end || poll->ask != ask_all_alike<Test, Entry>) return false;
    }
}

}  // namespace weft::detail
