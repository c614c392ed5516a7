// Which coroutine hears which signal, and for how long.

#include "core/switching.hpp"

#include <weft/detail/destroyed_objects.hpp>

namespace weft::detail {
namespace {

namespace destroyed = destroyed_objects;

// Keeps a signal marked as destroyed until one of its listeners has read its values. It names no real
// scheduler, since closing the ear always pays it.
constexpr destroyed::Debt one_listener{~std::uint32_t{0}, 0, 1};

destroyed::Site site_of(const SignalSource* source) noexcept { return {source, destroyed::Kind::Signal}; }
bool is_gone(const SignalSource* source) noexcept {
    return destroyed::state_of(site_of(source)) == destroyed::State::Gone;
}

// The coroutine that waits for this one's result in a combinator or in call().
Task* caller_of(const Task& task) noexcept { return task.role != Role::Free ? outer_task(task) : nullptr; }

// The same, but null unless the caller is still inside the start of this one.
Task* running_caller_of(const Task& task) noexcept {
    Task* caller = task.is(RunState::Nested) ? caller_of(task) : nullptr;
    return caller != nullptr && caller->is(RunState::InNestedCall) ? caller : nullptr;
}

void give(Ear& ear, Task& holder) noexcept {
    ear.Link<InListener>::unlink();
    holder.edit_extras().ears.push_back(ear);
    ear.holder = &holder;
}

// It runs the destructors of the unread values.
void close(Ear& ear) noexcept {
    SpareBlocks& spares = ear.holder->core->spare_blocks;
    ear.Link<InListener>::unlink();
    ear.Link<InSource>::unlink();
    if (ear.has_note) destroyed::repay(site_of(ear.source), one_listener);
    const std::size_t size = ear.size;
    ear.~Ear();
    spares.keep(&ear, size);
}

Ear& open(Task& holder, const SignalSource* source, const EarKind& kind) {
    Core& core = *holder.core;
    Ear& ear = *kind.make(core.spare_blocks.take(core.heap, kind.size, kind.alignment), core.heap);
    ear.size = static_cast<std::uint32_t>(kind.size);
    ear.emits = &core.emits;
    ear.source = source;
    ear.source_is_gone = is_gone(source);
    if (!ear.source_is_gone) source->ears.push_back(ear);
    give(ear, holder);
    return ear;
}

// An ear that no wait is using. A new signal may have the address of one that is gone.
WEFT_ALWAYS_INLINE Ear* find_idle(const Task& holder, const SignalSource* source) noexcept {
    for (Ear& ear : holder.extras().ears) {
        if (ear.source == source && ear.wait == nullptr && (!ear.source_is_gone || is_gone(source)))
            return &ear;
    }
    return nullptr;
}

WEFT_NOINLINE Ear* borrow_or_open(Task& self, const SignalSource* source, const EarKind& kind) noexcept {
    for (const Task* caller = running_caller_of(self); caller != nullptr;
         caller = running_caller_of(*caller)) {
        Ear* ear = find_idle(*caller, source);
        if (ear == nullptr) continue;
        ear->is_kept = false;
        give(*ear, self);
        return ear;
    }
    try {
        return &open(self, source, kind);
    } catch (...) {  // park() tries again, and can throw.
        return nullptr;
    }
}

// Of two ears for one signal, the caller gets the one that has read further, or else has more to read.
bool is_behind(const Ear& ear, const Ear& other) noexcept {
    return ear.last_read != other.last_read ? ear.last_read < other.last_read
                                            : ear.oldest - 1 > other.oldest - 1;
}

}  // namespace

bool Ear::hears() const noexcept {
    for (const Task* emitter = this_thread().running; emitter != nullptr;
         emitter = running_caller_of(*emitter)) {
        if (emitter == holder) return false;
    }
    return wait != nullptr || holder->needed == 0 || holder->stop.is_closing();
}

ErrorSink Ear::note_overflow() const noexcept {
    holder->edit_extras().spin_reported = true;  // Reading them must not be reported as a spin.
    return ErrorSink(holder->core->id);
}

SignalSource::SignalSource() noexcept { destroyed::note_made(site_of(this)); }

SignalSource::~SignalSource() {
    destroyed::note_destroyed(site_of(this), {});
    abandon();
}

SignalSource& SignalSource::operator=(SignalSource&& other) noexcept {
    if (this == &other) return *this;
    abandon();
    take_over(other);
    return *this;
}

void SignalSource::take_over(SignalSource& other) noexcept {
    destroyed::note_made(site_of(this));
    ears.take_all(other.ears);
    for (Ear& ear : ears) ear.source = this;
}

// A listener may wait on the destroyed signal again, so it gets a note. It needs none if it is parked, and so
// gets WaitAbandoned now, or if it is the destroyer.
void SignalSource::abandon() noexcept {
    while (Ear* ear = ears.pop_front()) {
        ear->source_is_gone = true;
        ear->has_note = ear->has_value() || (!ear->is_parked && ear->holder != this_thread().running);
        if (ear->has_note) destroyed::note_destroyed(site_of(this), one_listener);
        if (std::exchange(ear->is_parked, false)) ear->waker.fail(abandoned_error(Hearing::describe().what));
    }
}

WEFT_OPAQUE Hearing::Hearing(const SignalSource& source, const EarKind& kind) noexcept
    : source_(&source), kind_(&kind) {
    Task* self = raw_thread_state.running;
    if (self == nullptr) return;
    Ear* ear = find_idle(*self, &source);
    if (ear == nullptr && (ear = borrow_or_open(*self, &source, kind)) == nullptr) return;
    ear->wait = &ear_;
    ear_ = ear;
    self->state.set_idle_ears(false);
    for (const Ear& other : self->extras().ears) {
        if (other.wait == nullptr) self->state.set_idle_ears(true);
    }
}

Hearing::~Hearing() {
    if (ear_ == nullptr) return;
    ear_->wait = nullptr;
    ear_->holder->state.set_idle_ears(true);
}

Ear& Hearing::need_ear() {
    if (ear_ != nullptr) return *ear_;
    ear_ = &open(running_task("a wait for a Signal was begun"), source_, *kind_);
    ear_->wait = &ear_;
    return *ear_;
}

void Hearing::park(Waker waker) {
    if (need_ear().source_is_gone) std::rethrow_exception(abandoned_error(describe().what));
    Waker* place = link({});
    has_ended_wait_ = true;
    place != nullptr ? static_cast<void>(*place = waker) : waker.wake_here();
}

void keep_ears(Task& self, bool keeps) noexcept {
    if (!self.is(RunState::HasIdleEars)) return;
    for (Ear& ear : self.extras().ears) ear.is_kept = keeps;
}

void close_idle_ears(Task& self) noexcept {
    if (self.stop.is_closing()) return;
    List<Ear, InListener> closing;
    std::optional<CallbackScope> scope;
    bool has_values = false;
    self.state.set_idle_ears(false);
    const List<Ear, InListener>& ears = self.extras().ears;
    for (Ear* next = ears.first(); next != nullptr;) {
        Ear& ear = *std::exchange(next, ears.after(*next));
        if (ear.wait != nullptr) continue;
        if (ear.is_kept) self.state.set_idle_ears(true);
        if (ear.is_kept) continue;
        has_values = has_values || ear.has_value();
        ear.Link<InListener>::unlink();
        closing.push_back(ear);
    }
    if (has_values) scope.emplace(*self.core);
    while (Ear* ear = closing.first()) close(*ear);
}

void pass_ears_on(Task& self) noexcept {
    while (Ear* ear = self.extras().ears.first()) {
        if (ear->wait != nullptr) *std::exchange(ear->wait, nullptr) = nullptr;
        ear->is_parked = false;
        Task* caller = caller_of(self);
        const auto is_rival = [ear](const Ear& held) {
            return held.source == ear->source && held.source_is_gone == ear->source_is_gone;
        };
        Ear* loser = caller != nullptr ? nullptr : ear;
        for (Ear& held : (caller != nullptr ? caller->extras() : no_extras.value).ears) {
            if (is_rival(held)) loser = held.wait != nullptr || is_behind(*ear, held) ? ear : &held;
        }
        if (caller != nullptr && loser != ear) {
            give(*ear, *caller);
            ear->is_kept = self.role == Role::Arm;
            caller->state.set_idle_ears(true);
        }
        if (loser != nullptr) close(*loser);
    }
}

}  // namespace weft::detail
