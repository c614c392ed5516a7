// Predicates run on the engine's stack, and a coroutine whose predicate holds runs before the next is asked.

#include "core/waits.hpp"

namespace weft::detail {

Poll& PollList::poll_of(const Registration& wait) noexcept {
    const std::uint32_t place = (*table_)[wait.slot].poll;
    Poll& poll = place < first_added ? polls_[place] : added_[place - first_added];
    WEFT_ASSERT(wait.trigger == Trigger::Poll && poll.ticket == wait.ticket && poll.state != State::Gone);
    return poll;
}

Poll& PollList::add(const Registration& wait) {
    if (!being_asked_ && (!added_.empty() || gone_ > polls_.size() / 2 + 16)) tidy();
    std::vector<Poll>& list = being_asked_ ? added_ : polls_;
    // Room is made now, so that tidy() cannot fail.
    const std::size_t total = polls_.size() + added_.size() + 1;
    if (being_asked_ && total > std::max(polls_.capacity(), larger_.capacity())) larger_.reserve(2 * total);
    list.push_back({nullptr, {}, wait.task, State::New, false, wait.slot, wait.ticket, round_ + 1});

    (*table_)[wait.slot].poll =
        static_cast<std::uint32_t>(list.size() - 1) + (being_asked_ ? first_added : 0);
    in_order_ = in_order_ && wait.ticket >= newest_ticket_;
    newest_ticket_ = std::max(newest_ticket_, wait.ticket);
    ++awake_;
    return list.back();
}

void PollList::remove(const Registration& wait) noexcept {
    if (std::exchange(poll_of(wait).state, State::Gone) != State::Asleep) --awake_;
    ++gone_;
}

void PollList::disturb(const Registration& wait) noexcept {
    Poll& poll = poll_of(wait);
    if (poll.state == State::Plain) poll.state = State::Disturbed;
    if (poll.state == State::New) poll.new_and_disturbed = true;
}

void PollList::put_to_sleep(Poll& poll) noexcept {
    WEFT_ASSERT(poll.state != State::Asleep && poll.state != State::Gone);
    poll.state = State::Asleep;
    --awake_;
}

void PollList::pause(const Registration& wait) noexcept {
    Poll& poll = poll_of(wait);
    if (poll.state == State::New && !is_due(poll)) put_to_sleep(poll);
}

void PollList::wake_up(const Registration& wait) noexcept {
    Poll& poll = poll_of(wait);
    if (poll.state != State::Asleep) return;
    poll.state = State::New;
    poll.new_and_disturbed = true;
    poll.first_round = round_ + 1;
    ++awake_;
}

void PollList::take(PollList& from, const Registration& wait) {
    const bool was_to_be_asked = from.is_to_be_asked(wait);
    Poll& old = from.poll_of(wait);
    Poll& moved = add(wait);
    moved.ask = old.ask;
    std::ranges::copy(old.test, moved.test);
    moved.new_and_disturbed = true;
    if (was_to_be_asked) moved.first_round = round_;
    old.state == State::Asleep ? put_to_sleep(moved) : static_cast<void>(--from.awake_);
    old.state = State::Gone;
    ++from.gone_;
}

void PollList::tidy() noexcept {
    if (polls_.size() + added_.size() > polls_.capacity()) {
        larger_.assign(polls_.begin(), polls_.end());
        polls_ = std::exchange(larger_, {});
    }
    std::size_t first_moved = polls_.size();
    polls_.insert(polls_.end(), added_.begin(), added_.end());
    added_.clear();
    if (!in_order_ || gone_ > polls_.size() / 8) {
        std::erase_if(polls_, [](const Poll& poll) { return poll.state == State::Gone; });
        if (!std::exchange(in_order_, true)) std::ranges::sort(polls_, {}, &Poll::ticket);
        gone_ = first_moved = 0;
    }
    for (std::size_t place = first_moved; place != polls_.size(); ++place) {
        const Poll& poll = polls_[place];
        if (poll.state != State::Gone) (*table_)[poll.slot].poll = static_cast<std::uint32_t>(place);
    }
}

std::span<Poll> PollList::begin_asking() noexcept {
    WEFT_ASSERT(!being_asked_);
    tidy();
    being_asked_ = true;
    return polls_;
}

void PollList::shrink() noexcept {
    if (!being_asked_ && gone_ == polls_.size() + added_.size()) *this = PollList(*table_);
}

namespace {

// The predicate may have ended the suspension itself, even with another error.
WEFT_NOINLINE void keep_error(Task& task) noexcept {
    if (task.wait_error != nullptr) task.core->report({"a wait"}, task.wait_error);
    task.wait_error = std::current_exception();
}

}  // namespace

// What the coroutine does may change any condition, so all are asked afresh.
void Timeline::run_polled(Task& task) noexcept {
    run_from(Source::None, &task);
    ++core_.condition_round;
}

// Looks at the coroutine of a poll that is not Plain.
WEFT_NOINLINE bool Timeline::may_ask(Poll& poll, CallbackScope& scope) noexcept {
    if (poll.state == Poll::State::New && polls.is_due(poll)) {
        poll.state = poll.new_and_disturbed ? Poll::State::Disturbed : Poll::State::Plain;
    }
    if (poll.state != Poll::State::Disturbed) return poll.state == Poll::State::Plain;

    Task& task = *poll.task;
    const auto is_wanted = [&] {
        return !task.is(RunState::Paused) && is_open(*table[poll.slot].registration);
    };
    if (task.is(RunState::Guarded) && !task.is(RunState::Stopping) && is_wanted()) {
        scope.asking_for = &task;
        ask_conditions(task, core_.condition_round);
        scope.asking_for = nullptr;
        if (task.is(RunState::Stopping) && interrupt_for_stop(task)) run_polled(task);
        if (poll.state == Poll::State::Gone) return false;
    }
    if (!is_wanted()) {
        polls.put_to_sleep(poll);
        return false;
    }
    if (!task.is(RunState::Guarded)) poll.state = Poll::State::Plain;
    return true;
}

// For a predicate that holds or has thrown, or has done something to its own coroutine.
WEFT_NOINLINE void Timeline::act_on_answer(Poll& poll, bool over, bool threw) noexcept {
    Task& task = *poll.task;
    prefetch_lines(&task, Task::hot_lines);
    prefetch_wait_frames(task, 6);
    Registration& wait = *table[poll.slot].registration;
    if (over) {
        if (poll.state != Poll::State::Gone) polls.put_to_sleep(poll);
        ++work;
    }
    if (task.is(RunState::Stopping) && interrupt_for_stop(task)) return run_polled(task);
    if (!over || !is_open(wait)) return;
    if (threw) task.needed = 1;
    if (task.is(RunState::Paused)) return end_wait(wait);
    if (count_as_ended(wait)) run_polled(task);
}

void Timeline::run_polls() noexcept {
    CallbackScope scope(core_, nullptr, *core_.thread);
    polling = &scope;
    ++core_.condition_round;
    const std::span<Poll> all = polls.begin_asking();
    const Poll* const end = all.data() + all.size();
    for (Poll* poll = all.data(); poll != end; ++poll) {
        if (poll->state != Poll::State::Plain && (poll->state == Poll::State::Gone || !may_ask(*poll, scope)))
            continue;
        polls.last_asked = poll;
        bool over = true;
        bool threw = false;
        try {
            over = poll->ask(polls.last_asked, end, scope.asking_for);
        } catch (...) {
            keep_error(*polls.last_asked->task);
            threw = true;
        }
        poll = polls.last_asked;
        scope.asking_for = nullptr;
        if (over || poll->state != Poll::State::Plain) [[unlikely]]
            act_on_answer(*poll, over, threw);
    }
    polls.end_asking();
    polling = nullptr;
}

}  // namespace weft::detail
