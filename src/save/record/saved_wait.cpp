#include "save/replay/session.hpp"

namespace weft::detail::save {
namespace {

using Stage = Precedence::Stage;

// A time that never comes, and that JSON can hold.
constexpr double for_ever = 1e300;
constexpr double most_frames = 0x1p62;

double reading(const Coroutine<>& coroutine, const std::optional<ClockId>& clock) {
    return clock ? coroutine.own_time(*clock) : static_cast<double>(coroutine.own_frames());
}

// In version 1, the limit of a step_with_timeout was a step inside it.
void take_over_inner_limit(Node& node) noexcept {
    const Entry* inner = node.find("timeout");
    if (inner == nullptr || node.time_left || (inner->open == nullptr && inner->done == 0)) return;
    if (inner->open == nullptr) {
        node.due.stage = Stage::Last;
    } else {
        node.time_left = inner->open->time_left;
        node.began = inner->open->began;
    }
    node.remove(*inner);
}

}  // namespace

SavedWait::SavedWait(Step& step, WaitRef wait, const Peek* peek, const FunctionRef<void()>* give_back)
    : step_(step),
      wait_(wait),
      peek_(peek),
      is_resumed_(std::exchange(step.is_resumed_, false)),
      gives_back_(give_back != nullptr) {
    if (!is_resumed_) return;
    if (step.outer_.script->by_name) take_over_inner_limit(*step.node_);
    due_.precedence = step.node_->due;
    if (give_back == nullptr) return;
    step.outer_.script->session != nullptr ? static_cast<void>(due_.prepare = give_back) : (*give_back)();
}

SavedWait::~SavedWait() {
    Node* node = step_.node_.get();
    if (node == nullptr) return;
    node->wait = nullptr;
    if (step_.is_catching_up() || due_.coroutine.is_done()) return;
    node->time_left = time_left();
    if (is_kept_) return;
    node->due = {};
    node->handed.clear();
}

// A loaded wait was parked in the save. If it is ready now, it became so after the last frame, and resumes in
// the next Update.
bool SavedWait::ready() {
    const bool has_ended = due_.precedence.stage != Stage::None && due_.precedence.stage != Stage::Polled;
    if (!is_resumed_ || step_.outer_.script->session == nullptr) return has_ended || wait_.is_ready();
    if (!has_ended && wait_.is_ready()) due_.precedence = {Stage::NextUpdate, Due::found_ready};
    return false;
}

void SavedWait::park(Waker waker) {
    Node* node = step_.node_.get();
    if (is_resumed_) set_rank(waker, node->began);
    if (due_.precedence.stage == Stage::None || due_.precedence.stage == Stage::Polled) {
        wait_.park(waker);
        is_parked_ = true;
    }
    if (node == nullptr) return;
    due_.waker = waker;
    due_.coroutine = this_coroutine();
    node->wait = this;
    due_.order = node->began;
    if (Session* session = Walker::current() != nullptr ? Walker::current()->session.get() : nullptr)
        session->add_if_due(due_);

    deadline_ = is_parked_ ? time_left_of(waker) : node->time_left;
    if (!deadline_) return;
    if (const std::optional<TimeLeft>& saved = node->time_left;
        is_resumed_ && is_parked_ && saved && saved->clock == deadline_->clock) {
        deadline_ = saved;
        saved->clock
            ? waker.wake_after(*saved->clock, saved->amount)
            : waker.wake_after_frames(static_cast<std::uint64_t>(std::min(saved->amount, most_frames)));
    }
    deadline_->amount = reading(due_.coroutine, deadline_->clock) + std::min(deadline_->amount, for_ever);
}

void SavedWait::withdraw() {
    if (is_parked_) wait_.withdraw();
}

void SavedWait::unpaused() {
    if (is_parked_) wait_.unpaused();
}

Precedence SavedWait::precedence() const noexcept {
    return due_.linked() ? due_.precedence : precedence_of(due_.waker);
}

std::optional<TimeLeft> SavedWait::time_left() const {
    if (!deadline_ || due_.coroutine.is_done()) return std::nullopt;
    return TimeLeft{deadline_->clock,
                    std::max(deadline_->amount - reading(due_.coroutine, deadline_->clock), 0.0)};
}

std::string SavedWait::handed() const {
    std::string values;
    if (peek_ != nullptr) (*peek_)(values);
    return values;
}

void SavedWait::keep_for_later() {
    Node& node = *step_.node_;
    if (node.sweep != nullptr) node.sweep->holes = node.sweep->holes_now();
    if (gives_back_) return;
    node.handed = handed();
    node.due = precedence();
    is_kept_ = true;
}

}  // namespace weft::detail::save
