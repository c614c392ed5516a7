#pragma once

// What tweens keep in coroutines and schedulers. None of it is in a tween's own frame, so a stop there has no
// destructor to run.

#include <weft/start.hpp>
#include <weft/tween.hpp>

namespace weft::detail {

// A coroutine's right to write the bytes of a value. It is empty once a newer tween has taken them.
struct WriteRight : Link<WriteRight> {
    Task* task = nullptr;
    std::uintptr_t address = 0;
    std::size_t size = 0;
    // Bit n: a newer tween has taken the nth part of it, where each has part_size() bytes.
    std::uint64_t holes = 0;
    bool can_have_holes = false;

    [[nodiscard]] std::size_t part_size() const noexcept { return std::bit_ceil((size + 63) / 64); }
    [[nodiscard]] bool is_whole() const noexcept { return address != 0 && holes == 0; }
};

// The write rights of one scheduler, hashed by the block of memory in which each begins.
class WriteRights {
public:
    explicit WriteRights(Heap* heap) noexcept : buckets_(heap) {}

    // Points `right` at these bytes, and takes them from older rights.
    void take(WriteRight& right, std::uintptr_t address, std::size_t size);
    void drop(WriteRight& right) noexcept;

private:
    static constexpr std::size_t block_size = 16;

    List<WriteRight>& bucket_of(std::uintptr_t block) noexcept;
    void grow();

    Vector<List<WriteRight>> buckets_;
    std::size_t count_ = 0;
    std::size_t largest_ = 0;  // No write right has more bytes.
};

inline Pace& pace_of(TweenPoll& poll) noexcept { return *std::launder(reinterpret_cast<Pace*>(poll.test)); }
// Brings a sleeping tween into line with its coroutine's clock, timeline and write right.
void follow_coroutine(Pace& pace, const Registration& wait) noexcept;
double time_left_of_tween(const Registration& wait) noexcept;

// How far the clock had run past the end of a tween, in the frame in which that ended.
struct Leftover {
    ClockId clock = ClockId::Game;
    double seconds = 0;
    double rate = 1;  // at which that clock ran
};

struct TweenNotes {
    WriteRight right;

    // The leftover is void once the coroutine waits. That shows as a change in `frames`, `fixed_time` or
    // `phase`, so no resume clears it.
    Leftover leftover;
    double frames = -1;
    double fixed_time = 0;
    Phase phase = Phase::Update;

    // The arms of a combinator begin together, so each gets what the first got.
    std::uint64_t arms_scope = 0;
    Leftover for_arms;
};

// What a coroutine had left when it ended, for those who wait for it later in that pass.
struct LastLeftover {
    Leftover leftover;
    std::uint32_t pass;
};

// A leftover goes to the next tween, so that a chain of them does not drift. It goes with control: into a
// child that is started, and back to those who wait for the child.

// Gives the seconds that the coroutine has left over on this clock, and leaves it none.
double take_leftover(Task& task, ClockId clock) noexcept;
void keep_leftover(Task& task, ClockId clock, double seconds) noexcept;

// For a starter that has TweenNotes.
void lend_leftover(Task& starter, Task& child, Role role) noexcept;
// For a coroutine that has TweenNotes and is ending, before its joiners are woken.
void return_leftover(Task& self, Status status) noexcept;

// Gives the caller the time that a child, which has ended in this pass, had left from its last tween.
void take_time_left_by(const Coroutine<>& child) noexcept;

}  // namespace weft::detail
