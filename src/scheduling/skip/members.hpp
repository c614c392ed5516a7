#pragma once

#include "scheduling/frame/timeline.hpp"

#include <vector>

namespace weft::detail {

class Skip;

// A skip's own timeline.
class VirtualTimeline : public Timeline {
public:
    VirtualTimeline(TaskSet& set, Skip& owner) noexcept
        : Timeline(set, set.real_time->table, set.real_time->clocks), skip(owner) {}

    Skip& skip;
    std::uint32_t no_skips = 0;  // held by its coroutines
};

// Null for a coroutine that plays in real time.
inline VirtualTimeline* virtual_timeline_of(const Task& task) noexcept {
    return task.agenda != task.set->real_time ? static_cast<VirtualTimeline*>(task.agenda) : nullptr;
}

inline SkipNotes& notes_of(Task& task) noexcept {
    std::optional<SkipNotes>& notes = task.edit_ties().skip;
    return notes ? *notes : notes.emplace(task);
}

// What a member needs in order to get on.
enum class Need : std::uint8_t {
    Time,         // only that
    Members,      // others to end, or to end its pause
    Outside,      // an event, a condition or a lock, which another member may yet provide
    RealTime,     // something that no member can provide, so that to run ahead of it would change the script
    FrameEnd,     // a coroutine that cannot come along before the real frame is over
    SkipToBegin,  // It is in a Skippable wait during a NoSkip.
};

// The coroutines that one skip takes along: its roots, for which skip() was called, and from each member on
// its scopes, those that it waits for, and those whose handles it keeps.
//
// It looks only at members that have changed, so a skip pays nothing for those that sleep.
class Members {
public:
    using Notes = List<SkipNotes, InSkip>;

    Members(TaskSet& set, VirtualTimeline& timeline) noexcept : set_(set), timeline_(timeline) {}

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool has_roots() const noexcept { return roots_ != 0; }
    [[nodiscard]] bool has(const Task* task) const noexcept {
        return task != nullptr && task->agenda == &timeline_;
    }
    [[nodiscard]] bool has(const Author& author) noexcept;
    [[nodiscard]] Notes& needing(Need need) noexcept { return by_need_[static_cast<std::size_t>(need)]; }
    template <class Visit>
    void for_each(Visit visit) {
        for (Notes& list : by_need_) {
            for (SkipNotes& notes : list) visit(*notes.task);
        }
    }

    // Takes `first` along, and all that it brings. If one of those is running, takes none and returns false.
    bool take(Task& first);
    // Takes all of another skip's. Each goes on from the clock readings that it had there.
    void take_all(Members& other);
    // Sends every member back to real time.
    void disband() noexcept;

    // Takes along what `member` has come to wait for or keep. Returns false if that must be tried again
    // later. Sets `other` if some of it is in another skip.
    bool take_ties_of(Task& member, Skip*& other);
    // Sends it back to real time, with what only it held, unless some root still leads to it.
    void drop_if_loose(Task& member);
    void forget_what_is_tied() noexcept { tied_mark_ = 0; }

    // For a coroutine that a member starts. After make_room(), add() cannot fail.
    void make_room(std::size_t more);
    void add(Task& task) noexcept;
    void add_root() noexcept { ++roots_; }
    void remove(Task& task) noexcept;

    void note_change(Task& member) noexcept {
        SkipNotes& notes = notes_of(member);
        if (!notes.Link<InSkipChanges>::linked()) changed.push_back(notes);
    }

    List<SkipNotes, InSkipChanges> changed;

private:
    bool find_from(Task& first);
    void adopt_found(const ClockLead& lead);
    std::uint32_t new_mark() noexcept;

    TaskSet& set_;
    VirtualTimeline& timeline_;
    std::array<Notes, static_cast<std::size_t>(Need::SkipToBegin) + 1> by_need_;
    std::vector<Task*> found_;  // with room for every member
    std::size_t size_ = 0;
    std::size_t roots_ = 0;
    std::uint32_t tied_mark_ = 0;  // of those to which a root is known to lead
    Author known_author_{};
};

}  // namespace weft::detail
