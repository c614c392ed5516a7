#pragma once

#include <weft/base/list.hpp>
#include <weft/scheduling/suspend.hpp>

#include <cstdint>

namespace weft::detail {

struct Result;
struct Task;

// What a wait has asked the scheduler to wake it for.
enum class Trigger : std::uint8_t {
    None,
    Time,   // `index` is a clock, the frame clock included, and `deadline` is a scaled reading of it
    Phase,  // `index` is the phase
    Poll,   // its test is in a PollList
    Join,   // linked among the joiners of `awaited`
    Last,   // a timer that is due, linked among those that let all else in the pass go first
};

// What the end of the awaited coroutine does to a Join.
enum class JoinKind : std::uint8_t {
    Plain,
    Urgent,  // Its failure ends the whole suspension.
    Return,  // That too, and it hands control straight to the waiter, as a function that returns does.
};

// One wait of one suspension. It lives on the waiter's stack, and is filled in when it is parked.
struct Registration : Link<Registration> {
    Task* task;
    void* object;
    const WaitOps* ops;    // null for a plain frame wait that a pause has caught
    std::uint64_t ticket;  // unique, and in the order in which waits were made
    std::uint32_t slot;
    std::uint32_t position;  // among the waits that the suspension was given
    std::uint16_t index;
    Trigger trigger;
    JoinKind join_kind;
    bool ended;
    bool ended_itself;  // through its waker, so that it is not withdrawn
    bool goes_last;
    bool ends_on_skip;
    union {
        double deadline;
        Result* awaited;
    };
};

}  // namespace weft::detail
