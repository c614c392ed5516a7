#include "core/suspend.hpp"

#include <cstring>

namespace weft::detail {

namespace {

// Returns false if nothing is left of the write right, or the rest cannot be written without these bytes.
bool make_hole(WriteRight& right, std::uintptr_t address, std::uintptr_t end) noexcept {
    const std::size_t part = right.part_size();
    const std::size_t from = std::max(address, right.address) - right.address;
    const std::size_t to = std::min(end - right.address, right.size);
    if (!right.can_have_holes || to - from == right.size || from % part != 0 || to % part != 0) return false;
    for (std::size_t at = from; at != to; at += part) right.holes |= std::uint64_t{1} << (at / part);
    return true;
}

}  // namespace

void WriteRights::take(WriteRight& right, std::uintptr_t address, std::size_t size) {
    drop(right);
    // The table is kept sparse, since each other write right in a bucket lies on another stack.
    if (4 * count_ >= buckets_.size()) grow();
    largest_ = count_ != 0 ? std::max(largest_, size) : size;
    const std::uintptr_t end = address + size;
    for (std::uintptr_t block = (end - largest_) / block_size; block * block_size < end; ++block) {
        const List<WriteRight>& bucket = bucket_of(block);
        for (WriteRight* next = bucket.first(); next != nullptr;) {
            WriteRight& older = *std::exchange(next, bucket.after(*next));
            if (older.address >= end || older.address + older.size <= address) continue;
            if (!make_hole(older, address, end)) drop(older);
            disturb_polls(*older.task);
        }
    }
    right.holes = 0;
    right.address = address;
    right.size = size;
    bucket_of(address / block_size).push_back(right);
    ++count_;
}

void WriteRights::drop(WriteRight& right) noexcept {
    if (std::exchange(right.address, 0) == 0) return;
    right.unlink();
    --count_;
}

// The multiplication spreads out addresses that are a power of two apart, as the locals of coroutines are.
List<WriteRight>& WriteRights::bucket_of(std::uintptr_t block) noexcept {
    const std::uint64_t hash = std::uint64_t{block} * 0x9E3779B97F4A7C15U >> 32U;
    return buckets_[static_cast<std::size_t>(hash * buckets_.size() >> 32U)];
}

void WriteRights::grow() {
    Vector<List<WriteRight>> others(buckets_.empty() ? 64 : 2 * buckets_.size(), buckets_.get_allocator());
    buckets_.swap(others);
    for (List<WriteRight>& bucket : others) {
        while (WriteRight* right = bucket.pop_front())
            bucket_of(right->address / block_size).push_back(*right);
    }
}

namespace {

constexpr auto fixed_clock = index_of(ClockId::Fixed);

double rate_when_running(const Task& task, ClockId clock) noexcept {
    return is_scaled(index_of(clock)) ? task.scale : 1;
}

// The same part of the frame, at this coroutine's time scale.
double seconds_for(const Task& task, const Leftover& leftover) noexcept {
    const double rate = rate_when_running(task, leftover.clock);
    if (rate == leftover.rate) return leftover.seconds;
    if (leftover.rate == 0) return 0;
    return std::min(leftover.seconds / leftover.rate, task.timeline->clocks.delta()) * rate;
}

// Whether it has waited since the notes were made. This goes by the coroutine's own clocks, which a pause or
// the start of a skip does not disturb.
bool has_waited(const Task& task, const TweenNotes& notes) noexcept {
    return notes.frames != own_now(task, frame_clock) || notes.phase != task.timeline->phase ||
           std::abs(notes.fixed_time - own_now(task, fixed_clock)) > deadline_tolerance;
}

// Of two things that end in one frame, the one with less left over ends later.
void keep_lesser(const Task& task, Leftover& kept, const Leftover& other) noexcept {
    if (kept.clock != other.clock || seconds_for(task, other) < seconds_for(task, kept)) kept = other;
}

void set_leftover(Task& task, const Leftover& leftover) noexcept {
    TweenNotes& notes = task.tween_notes();
    notes.leftover = leftover;
    notes.frames = own_now(task, frame_clock);
    notes.fixed_time = own_now(task, fixed_clock);
    notes.phase = task.timeline->phase;
}

void receive(Task& waiter, const Leftover& leftover) noexcept {
    TweenNotes& notes = waiter.tween_notes();
    has_waited(waiter, notes) ? set_leftover(waiter, leftover)
                              : keep_lesser(waiter, notes.leftover, leftover);
}

}  // namespace

double take_leftover(Task& task, ClockId clock) noexcept {
    if (!task.extras().has_tween_notes) return 0;
    TweenNotes& notes = task.tween_notes();
    if (notes.leftover.clock != clock || has_waited(task, notes)) return 0;
    const double seconds = seconds_for(task, notes.leftover);
    notes.leftover.seconds = 0;
    return seconds;
}

void keep_leftover(Task& task, ClockId clock, double seconds) noexcept {
    set_leftover(task, {clock, seconds, rate_when_running(task, clock)});
}

void lend_leftover(Task& starter, Task& child, Role role) noexcept {
    TweenNotes& notes = starter.tween_notes();
    Leftover lent = has_waited(starter, notes) ? Leftover{} : notes.leftover;
    if (role == Role::Arm) {
        if (std::exchange(notes.arms_scope, child.owner->id) != child.owner->id) notes.for_arms = lent;
        lent = notes.for_arms;
    }
    if (lent.seconds > 0) set_leftover(child, lent);
}

void return_leftover(Task& self, Status status) noexcept {
    if (status == Status::Stopped) return;
    const TweenNotes& notes = self.tween_notes();
    if (has_waited(self, notes)) return;
    self.result->has_leftover = true;
    self.result->left = {notes.leftover, self.timeline->pass_number()};
    for (const Registration& wait : self.extras().joiners) receive(*wait.task, notes.leftover);
}

void take_time_left_by(const Coroutine<>& child) noexcept {
    const Result* result = Result::of(child);
    if (result == nullptr || !result->has_leftover) return;
    Task* waiter = this_thread().running;
    if (waiter != nullptr && waiter->core == result->pool->core &&
        waiter->timeline->pass_number() == result->left.pass)
        receive(*waiter, result->left.leftover);
}

void Stopwatch::start(double elapsed) {
    const Task& task = running_task("over(), every() or a tween was begun");
    start_ = own_now(task, index_of(clock_)) - elapsed;
    last_ = {};
    is_in_generator_ = task.generator != nullptr;
    if (is_in_generator_) follow(task);
}

double Stopwatch::elapsed() { return elapsed_for(running_task("a loop over over() or every() went on")); }

// A child's clock goes on from its starter's, and so knows of the pauses and time scales since the last
// reading. An unrelated coroutine's may read anything. That shows as a jump which no time that has passed can
// explain, and the time that has passed for the scheduler is then counted instead.
WEFT_NOINLINE void Stopwatch::follow(const Task& reader) noexcept {
    const auto clock = index_of(clock_);
    const Reading now{reader.id,
                      reader.core->id,
                      reader.timeline,
                      own_now(reader, clock),
                      reader.timeline->now(clock),
                      rate_of(reader, clock)};
    const Reading last = std::exchange(last_, now);
    if (last.coroutine == 0 || (last.coroutine == now.coroutine && last.scheduler == now.scheduler)) return;

    const double gap = now.own_time - last.own_time;
    const bool same_scheduler = last.scheduler == now.scheduler;
    const bool same_timeline = same_scheduler && last.timeline == now.timeline;
    const double passed = same_timeline ? std::max(now.timeline_time - last.timeline_time, 0.0) : 0;
    // Where a skip has begun or ended in between, any length of time may have passed.
    const bool is_too_long =
        same_timeline && gap > passed * std::max({last.rate, now.rate, 1.0}) + deadline_tolerance;
    if (!same_scheduler || gap < -deadline_tolerance || is_too_long) start_ += gap - passed * now.rate;
}

namespace {

// What is only rounding counts as nothing, so a chain of whole frames stays exact.
double beyond_rounding(double seconds) noexcept { return seconds > deadline_tolerance ? seconds : 0; }

WEFT_NOINLINE double end_with(ClockId clock, double time_left) {
    keep_leftover(*this_thread().running, clock, beyond_rounding(time_left));
    return 1;
}

}  // namespace

double take_time_left(ClockId clock) {
    return take_leftover(running_task("over(), delay() or a tween was begun"), clock);
}

double first_fraction(ClockId clock, double head_start, double seconds) {
    if (head_start == 0) return seconds > 0 ? 0 : 1;
    if (head_start + deadline_tolerance < seconds) return head_start / seconds;
    return end_with(clock, head_start - std::max(seconds, 0.0));
}

double next_fraction(ClockId clock, double before, double elapsed, double seconds) {
    if (elapsed + deadline_tolerance < seconds) return elapsed / seconds;
    // If waits in the loop's body have used up the time, it ran out in an earlier frame, and nothing is left
    // over.
    return end_with(clock, before < seconds ? elapsed - seconds : 0);
}

TweenProgress::TweenProgress(ClockId clock, double seconds, SourceLocation where)
    : seconds_(seconds), where_(where), watch_(clock) {
    if (std::isnan(seconds)) throw std::invalid_argument("weft: over() or a tween was given NaN seconds.");
}

void take_write_right(const volatile void* value, std::size_t size, bool is_plain_bytes,
                      std::uint64_t holes) {
    Task& self = running_task("a tween was begun");
    WriteRight& right = self.tween_notes().right;
    if (holes == lost_right) return self.core->write_rights.drop(right);
    self.core->write_rights.take(right, reinterpret_cast<std::uintptr_t>(value), size);
    right.can_have_holes = is_plain_bytes;
    right.holes = holes;
}

std::uint64_t holes_in_write_right(const Coroutine<>& live) noexcept {
    const WriteRight& right = task_of(live)->tween_notes().right;
    return right.address != 0 ? right.holes : lost_right;
}

bool has_right_with_holes() noexcept {
    const WriteRight& right = reading_task(this_thread())->tween_notes().right;
    return right.address != 0 && right.holes != 0;
}

void write_around_holes(const void* next) noexcept {
    const WriteRight& right = reading_task(this_thread())->tween_notes().right;
    const std::size_t part = right.part_size();
    for (std::size_t at = 0; right.address != 0 && at < right.size; at += part) {
        if ((right.holes >> (at / part) & 1U) != 0) continue;
        std::memcpy(reinterpret_cast<std::byte*>(right.address) + at,
                    static_cast<const std::byte*>(next) + at, std::min(part, right.size - at));
    }
}

void refuse_eased(double fraction) {
    throw std::invalid_argument("weft: an easing gave NaN or infinity for " + std::to_string(fraction) +
                                ". It must give a number for every fraction from 0 to 1.");
}

void drop_write_right() noexcept {
    Task& self = *this_thread().running;
    self.core->write_rights.drop(self.tween_notes().right);
}

void TweenProgress::begin() {
    Task& self = running_task("over(), delay() or a tween was begun");
    if (self.is(RunState::Steered)) [[unlikely]] {
        done_ = has_waited_ = !self.extras().escort->admits_tween(where_);
        if (has_taken_right_ && done_) drop_write_right();
        has_right_ = has_taken_right_ && self.tween_notes().right.is_whole();
        fraction_ = 1;
        if (done_) return;
    }
    const double head_start = take_leftover(self, watch_.clock());
    watch_.start(head_start);
    fraction_ = first_fraction(watch_.clock(), head_start, seconds_);
    done_ = has_waited_ = false;
}

void TweenProgress::take_right(const volatile void* value, std::size_t size, bool is_plain_bytes) {
    take_write_right(value, size, is_plain_bytes);
    has_right_ = has_taken_right_ = true;
}

void TweenProgress::finish() {
    done_ = true;
    if (has_taken_right_) drop_write_right();
    // As any wait that is over at once, so that a loop of them cannot freeze the game.
    if (!has_waited_) suspend_on(nullptr, 0, 0, where_);
}

void follow_coroutine(Pace& pace, const Registration& wait) noexcept {
    Task& task = *wait.task;
    pace.clock = &task.timeline->tween_times[wait.index];
    pace.rate = rate_of(task, wait.index);
    pace.bias = task.offset[wait.index] - wait.began_at;
    const WriteRight& right = task.tween_notes().right;
    pace.value = right.is_whole() ? reinterpret_cast<void*>(right.address) : nullptr;
}

double time_left_of_tween(const Registration& wait) noexcept {
    const double seconds = pace_of(wait.task->timeline->tweens_on(wait.index).poll_of(wait)).seconds;
    return std::max(wait.began_at + seconds - own_now(*wait.task, wait.index), 0.0);
}

WEFT_ALWAYS_INLINE static Pace& add_tween(Registration& wait, ClockId clock, double began_at,
                                          TweenPoll::Ask ask, const void* each_frame, std::size_t size) {
    wait.index = static_cast<std::uint16_t>(clock);
    wait.began_at = began_at;
    void* room = add_poll(wait, Trigger::Tween, wait.task->timeline->tweens_on(wait.index), ask);
    Pace& pace = *static_cast<Pace*>(std::memcpy(room, each_frame, size));
    follow_coroutine(pace, wait);
    return pace;
}

void wake_after_tween(OpenWait wait, ClockId clock, double began_at, TweenPoll::Ask ask,
                      const void* each_frame, std::size_t size) {
    if (wait.registration() != nullptr)
        add_tween(*wait.registration(), clock, began_at, ask, each_frame, size);
}

WEFT_OPAQUE Departure TweenProgress::begin_sleep(TweenPoll::Ask ask, const void* each_frame,
                                                 std::size_t size) {
    Task& self = waiting_task(raw_thread_state);
    return begin_request(self, where_, [&](Registration& wait) {
        Pace& pace = add_tween(wait, watch_.clock(), watch_.own_time_at(0), ask, each_frame, size);
        pace.seconds = seconds_;
        pace.fraction = fraction_;
    });
}

WEFT_OPAQUE void TweenProgress::finish_sleep() {
    Task& self = *raw_thread_state.running;
    has_right_ = has_right_ && self.tween_notes().right.is_whole();
    read_clock(self);
}

}  // namespace weft::detail
