// Predicates and tweens run on the engine's stack. A coroutine whose wait is over runs before the next is
// asked.

#include "core/waits.hpp"

namespace weft::detail {

template <class Entry>
Entry& PollList<Entry>::poll_of(const Registration& wait) noexcept {
    const std::uint32_t place = (*table_)[wait.slot].poll;
    Entry& poll = place < first_added ? polls_[place] : added_[place - first_added];
    WEFT_ASSERT(poll.ticket == wait.ticket && poll.state != State::Gone);
    return poll;
}

template <class Entry>
Entry& PollList<Entry>::add(const Registration& wait) {
    if (!being_asked_ && (!added_.empty() || gone_ > polls_.size() / 2 + 16)) tidy();
    Vector<Entry>& list = being_asked_ ? added_ : polls_;
    // Room is made now, so that tidy() cannot fail.
    const std::size_t total = polls_.size() + added_.size() + 1;
    if (being_asked_ && total > std::max(polls_.capacity(), larger_.capacity())) larger_.reserve(2 * total);
    list.push_back({nullptr, wait.task, wait.ticket, wait.slot, round_ + 1, State::New, false, {}});

    (*table_)[wait.slot].poll =
        static_cast<std::uint32_t>(list.size() - 1) + (being_asked_ ? first_added : 0);
    in_order_ = in_order_ && wait.ticket >= newest_ticket_;
    newest_ticket_ = std::max(newest_ticket_, wait.ticket);
    ++awake_;
    return list.back();
}

template <class Entry>
void PollList<Entry>::remove(const Registration& wait) noexcept {
    if (std::exchange(poll_of(wait).state, State::Gone) != State::Asleep) --awake_;
    ++gone_;
}

template <class Entry>
void PollList<Entry>::disturb(const Registration& wait) noexcept {
    Entry& poll = poll_of(wait);
    if constexpr (std::same_as<Entry, TweenPoll>) pace_of(poll).value = nullptr;
    if (poll.state == State::Plain) poll.state = State::Disturbed;
    if (poll.state == State::New) poll.new_and_disturbed = true;
}

template <class Entry>
void PollList<Entry>::put_to_sleep(Entry& poll) noexcept {
    WEFT_ASSERT(poll.state != State::Asleep && poll.state != State::Gone);
    poll.state = State::Asleep;
    --awake_;
}

template <class Entry>
void PollList<Entry>::pause(const Registration& wait) noexcept {
    Entry& poll = poll_of(wait);
    if (poll.state == State::New && !is_due(poll)) put_to_sleep(poll);
}

template <class Entry>
void PollList<Entry>::wake_up(const Registration& wait) noexcept {
    Entry& poll = poll_of(wait);
    if (poll.state != State::Asleep) return;
    poll.state = State::New;
    poll.new_and_disturbed = true;
    poll.first_round = round_ + 1;
    ++awake_;
}

template <class Entry>
void PollList<Entry>::take(PollList& from, const Registration& wait) {
    const bool was_to_be_asked = from.is_to_be_asked(wait);
    Entry& old = from.poll_of(wait);
    Entry& moved = add(wait);
    moved.ask = old.ask;
    std::ranges::copy(old.test, moved.test);
    moved.new_and_disturbed = true;
    if (was_to_be_asked) moved.first_round = round_;
    old.state == State::Asleep ? put_to_sleep(moved) : static_cast<void>(--from.awake_);
    old.state = State::Gone;
    ++from.gone_;
}

template <class Entry>
void PollList<Entry>::tidy() noexcept {
    if (polls_.size() + added_.size() > polls_.capacity()) {
        larger_.assign(polls_.begin(), polls_.end());
        polls_ = std::exchange(larger_, Vector<Entry>(table_->heap()));
    }
    std::size_t first_moved = polls_.size();
    polls_.insert(polls_.end(), added_.begin(), added_.end());
    added_.clear();
    if (!in_order_ || gone_ > polls_.size() / 8) {
        std::erase_if(polls_, [](const Entry& poll) { return poll.state == State::Gone; });
        if (!std::exchange(in_order_, true)) std::ranges::sort(polls_, {}, &Entry::ticket);
        gone_ = first_moved = 0;
    }
    for (std::size_t place = first_moved; place != polls_.size(); ++place) {
        const Entry& poll = polls_[place];
        if (poll.state != State::Gone) (*table_)[poll.slot].poll = static_cast<std::uint32_t>(place);
    }
}

template <class Entry>
std::span<Entry> PollList<Entry>::begin_asking() noexcept {
    WEFT_ASSERT(!being_asked_);
    tidy();
    being_asked_ = true;
    return polls_;
}

template <class Entry>
void PollList<Entry>::shrink() noexcept {
    if (!being_asked_ && gone_ == polls_.size() + added_.size()) *this = PollList(*table_);
}

template class PollList<Poll>;
template class PollList<TweenPoll>;

namespace {

// The predicate may have ended the suspension itself, even with another error.
WEFT_NOINLINE void keep_error(Task& task) noexcept {
    if (task.wait_error != nullptr) task.core->report({"a wait"}, task.wait_error);
    task.wait_error = std::current_exception();
}

}  // namespace

// What the coroutine does may change any condition, so all are asked afresh.
void Timeline::run_polled(Task& task) noexcept {
    run_from(ReadySource::None, &task);
    ++core_.condition_round;
}

// Looks at the coroutine of a poll that is not Plain.
template <class Entry>
WEFT_NOINLINE bool Timeline::may_ask(PollList<Entry>& list, Entry& poll, CallbackScope& scope) noexcept {
    if (poll.state == PollState::New && list.is_due(poll)) {
        poll.state = poll.new_and_disturbed ? PollState::Disturbed : PollState::Plain;
    }
    if (poll.state != PollState::Disturbed) return poll.state == PollState::Plain;

    constexpr bool is_tween = std::same_as<Entry, TweenPoll>;
    Task& task = *poll.task;
    const auto is_wanted = [&] { return !task.is(RunState::Paused) && is_open(*table.wait_in(poll.slot)); };
    if (task.is(RunState::Guarded) && !task.is(RunState::Stopping) && is_wanted()) {
        scope.asking_for = &task;
        if (is_tween) ++core_.condition_round;  // The tweens before it have written their values.
        ask_conditions(task, core_.condition_round);
        scope.asking_for = nullptr;
        if (task.is(RunState::Stopping) && interrupt_for_stop(task)) run_polled(task);
        if (poll.state == PollState::Gone) return false;
    }
    if (!is_wanted()) {
        list.put_to_sleep(poll);
        return false;
    }
    if constexpr (is_tween) follow_coroutine(pace_of(poll), *table.wait_in(poll.slot));
    if (!task.is(RunState::Guarded)) poll.state = PollState::Plain;
    return true;
}

// For a predicate that holds, has thrown, or has paused or stopped its own coroutine.
template <class Entry>
WEFT_NOINLINE void Timeline::act_on_answer(PollList<Entry>& list, Entry& poll, bool over,
                                           bool threw) noexcept {
    Task& task = *poll.task;
    prefetch_lines(&task, Task::hot_lines);
    prefetch_wait_frames(task, 6);
    Registration& wait = *table.wait_in(poll.slot);
    if (over) {
        if (poll.state != PollState::Gone) list.put_to_sleep(poll);
        ++work;
    }
    if (task.is(RunState::Stopping) && interrupt_for_stop(task)) return run_polled(task);
    if (!over || !is_open(wait)) return;
    if (threw) task.needed = 1;
    if (task.is(RunState::Paused)) return end_wait(wait);
    if (count_as_ended(wait)) run_polled(task);
}

template <class Entry>
void Timeline::ask_each(PollList<Entry>& list) noexcept {
    CallbackScope scope(core_, nullptr, *core_.thread);
    polling = &scope;
    ++core_.condition_round;
    const std::span<Entry> all = list.begin_asking();
    const Entry* const end = all.data() + all.size();
    for (Entry* poll = all.data(); poll != end; ++poll) {
        if (poll->state != PollState::Plain &&
            (poll->state == PollState::Gone || !may_ask(list, *poll, scope)))
            continue;
        list.last_asked = poll;
        bool over = true;
        bool threw = false;
        try {
            over = poll->ask(list.last_asked, end, scope.asking_for);
        } catch (...) {
            keep_error(*list.last_asked->task);
            threw = true;
        }
        poll = list.last_asked;
        scope.asking_for = nullptr;
        if (over || poll->state != PollState::Plain) [[unlikely]]
            act_on_answer(list, *poll, over, threw);
    }
    list.end_asking();
    polling = nullptr;
}

void Timeline::run_polls() noexcept { ask_each(polls); }

void Timeline::advance_tweens(PollList<TweenPoll>& list) noexcept {
    work += list.awake();
    for (std::size_t clock = 0; clock != tween_times.size(); ++clock)
        tween_times[clock] = {now(clock), is_scaled(clock) ? clocks.delta() : clocks.unscaled_delta()};
    ask_each(list);
}

}  // namespace weft::detail
