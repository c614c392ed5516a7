#include "scheduling/skip/members.hpp"

#include "scheduling/wait/retiming.hpp"
#include "scheduling/wait/waiting.hpp"

#include <atomic>

namespace weft::detail {
namespace {

template <class Visit>
void for_each_child(const Task& task, Visit visit) {
    for (const Group& scope : task.ties().scopes) {
        for (Task& child : scope.tasks) visit(child);
    }
    for (const Ties& child : task.ties().kept) visit(*child.task);
}

template <class Visit>
void for_each_awaited(const Task& task, Visit visit) {
    for (const Registration& wait : waits_of(task)) {
        Task* awaited = wait.trigger == Trigger::Join ? wait.awaited->task : nullptr;
        if (awaited != nullptr && awaited->set == task.set) visit(*awaited);
    }
}

// The reverse of those two.
template <class Visit>
void for_each_holder(const Task& task, Visit visit) {
    visit(task.group->enclosing);
    visit(task.ties().keeper);
    for (const Registration& wait : task.ties().joiners) visit(wait.task);
}

}  // namespace

std::uint32_t Members::new_mark() noexcept {
    static std::atomic<std::uint32_t> last{0};
    const std::uint32_t mark = last.fetch_add(1, std::memory_order_relaxed) + 1;
    return mark != 0 ? mark : new_mark();
}

bool Members::has(const Author& author) noexcept {
    if (author.id == 0) return false;
    if (author == known_author_) return true;
    bool found = false;
    for_each([&](const Task& member) {
        found = found || member.id == author.id || member.id == author.starter_id;
    });
    if (found) known_author_ = author;
    return found;
}

void Members::make_room(std::size_t more) {
    timeline_.reserve(size_ + more);
    if (size_ + more > found_.capacity()) found_.reserve(2 * (size_ + more));
}

void Members::add(Task& task) noexcept {
    SkipNotes& notes = notes_of(task);
    WEFT_ASSERT(has(&task) && !notes.Link<InSkip>::linked());
    needing(Need::Time).push_back(notes);
    notes.uniform_wait = 0;
    note_change(task);
    ++size_;
    if (notes.requested) ++roots_;
    timeline_.no_skips += notes.no_skips;
}

void Members::remove(Task& task) noexcept {
    SkipNotes& notes = notes_of(task);
    WEFT_ASSERT(has(&task) && notes.Link<InSkip>::linked());
    notes.Link<InSkip>::unlink();
    notes.Link<InSkipChanges>::unlink();
    --size_;
    if (notes.requested) --roots_;
    timeline_.no_skips -= notes.no_skips;
}

// Fills found_ with those that play in real time. Returns false if one is running.
bool Members::find_from(Task& first) {
    const std::uint32_t mark = new_mark();
    bool running = false;
    const auto find = [&](Task& task) {
        if (task.agenda != set_.real_time || std::exchange(notes_of(task).mark, mark) == mark) return;
        running = running || is_running(task);
        found_.push_back(&task);
    };
    found_.clear();
    find(first);
    for (std::size_t at = 0; at < found_.size() && !running; ++at) {  // It grows
        Task& task = *found_[at];
        const auto find_child = [&](Task& child) {
            if (child.agenda != set_.real_time) notes_of(task).may_bring_others = true;
            find(child);
        };
        for_each_child(task, find_child);
        for_each_awaited(task, find);
    }
    return !running;
}

void Members::adopt_found(const ClockLead& lead) {
    make_room(found_.size());
    move_tasks(found_, timeline_);
    for (Task* task : found_) {
        notes_of(*task).lead = lead;
        notes_of(*task).game_bias = 0;
        add(*task);
    }
}

bool Members::take(Task& first) {
    if (!find_from(first)) return false;
    adopt_found({});
    return true;
}

bool Members::take_ties_of(Task& member, Skip*& other) {
    bool all = true;
    const auto take_one = [&](Task& task) {
        if (has(&task)) return;
        if (const VirtualTimeline* elsewhere = virtual_timeline_of(task)) {
            other = &elsewhere->skip;
        } else if (find_from(task)) {
            return adopt_found(member.ties().skip->lead);
        }
        all = false;
    };
    for_each_awaited(member, take_one);
    if (member.ties().skip->may_bring_others) for_each_child(member, take_one);
    notes_of(member).may_bring_others = member.ties().skip->may_bring_others && !all;
    return all;
}

void Members::take_all(Members& other) {
    make_room(other.size_);
    found_.clear();
    other.for_each([this](Task& task) { found_.push_back(&task); });
    const Clocks& from = other.timeline_.clocks;
    const Clocks& to = timeline_.clocks;
    for (Task* task : found_) {
        other.remove(*task);
        ClockLead& lead = notes_of(*task).lead;
        lead.frames += static_cast<std::int64_t>(from.frame() - to.frame());
        lead.game += from.now(ClockId::Game) - to.now(ClockId::Game);
        lead.unscaled += from.now(ClockId::Unscaled) - to.now(ClockId::Unscaled);
    }
    move_tasks(found_, timeline_);
    for (Task* task : found_) add(*task);
}

void Members::disband() noexcept {
    found_.clear();
    for_each([this](Task& task) { found_.push_back(&task); });
    for (Task* task : found_) {
        remove(*task);
        notes_of(*task).requested = false;
    }
    move_tasks(found_, *set_.real_time);
}

// Searches upwards, from each coroutine to those that hold it.
void Members::drop_if_loose(Task& member) {
    if (tied_mark_ == 0) tied_mark_ = new_mark();
    const std::uint32_t mark = new_mark();
    bool tied = false;
    const auto find = [&](Task* task) {
        if (tied || !has(task) || task->ties().skip->mark == mark) return;
        tied = task->ties().skip->requested || task->ties().skip->mark == tied_mark_;
        if (tied) return;
        notes_of(*task).mark = mark;
        found_.push_back(task);
    };
    found_.clear();
    find(&member);
    for (std::size_t at = 0; at < found_.size() && !tied; ++at) for_each_holder(*found_[at], find);
    if (tied) {
        notes_of(member).mark = tied_mark_;
        return;
    }

    // What they hold leaves with them, in one move that keeps their order, unless another member holds it
    // too.
    const auto is_leaving = [&](const Task* task) { return !has(task) || task->ties().skip->mark == mark; };
    const auto check = [&](Task& held) {
        if (is_leaving(&held)) return;
        bool leaves = !held.ties().skip->requested;
        for_each_holder(held, [&](const Task* holder) { leaves = leaves && is_leaving(holder); });
        if (leaves) return find(&held);
        notes_of(held).may_have_left = true;
        note_change(held);
    };
    for (std::size_t at = 0; at < found_.size(); ++at) {
        for_each_child(*found_[at], check);
        for_each_awaited(*found_[at], check);
    }
    for (Task* task : found_) remove(*task);
    move_tasks(found_, *set_.real_time);
}

}  // namespace weft::detail
