#pragma once

// The parts of a Signal that do not depend on the type of its values.

#include <weft/lowlevel.hpp>

namespace weft::detail {

struct InListener;
struct InSource;
class SignalSource;

// What one coroutine has heard from one signal. It is opened by a wait for the signal, and lasts until the
// coroutine is suspended on something else. An arm borrows its caller's ear, and hands its own to the caller
// when it ends.
struct Ear : Link<InListener>, Link<InSource> {
    Ear() noexcept = default;
    virtual ~Ear() = default;

    [[nodiscard]] bool has_value() const noexcept { return oldest != 0; }
    // Whether it hears what is being emitted now, when it is not parked.
    [[nodiscard]] bool hears() const noexcept;
    // Gives where to report that it is full.
    [[nodiscard]] ErrorSink note_overflow() const noexcept;

    const SignalSource* source = nullptr;
    Task* holder = nullptr;
    Ear** wait = nullptr;  // Hearing::ear_ of the wait that is using it, or null
    Waker waker;
    std::uint64_t* emits = nullptr;  // Its scheduler numbers them from 1.
    std::uint64_t oldest = 0;        // the number of its first unread value, or 0
    std::uint64_t last_read = 0;     // the same for the last that was read
    std::uint32_t size = 0;          // of the derived type
    bool is_parked = false;
    bool is_kept = false;  // It stays open over a suspension that weft makes, as for closing a scope.
    bool source_is_gone = false;
    bool has_note = false;  // See destroyed_objects.hpp.
};

// How to make the Ear for one type of value.
struct EarKind {
    std::size_t size;
    std::size_t alignment;
    Ear* (*make)(void* room, Heap* heap) noexcept;
};

template <class E>
WEFT_PER_LIBRARY inline constexpr EarKind ear_kind{
    sizeof(E), alignof(E), [](void* room, Heap* heap) noexcept -> Ear* { return ::new (room) E(heap); }};

class SignalSource {
public:
    SignalSource() noexcept;
    SignalSource(SignalSource&& other) noexcept { take_over(other); }
    SignalSource& operator=(SignalSource&& other) noexcept;
    ~SignalSource();

    mutable List<Ear, InSource> ears;  // Parked ears are in the order in which they parked.

private:
    void take_over(SignalSource& other) noexcept;
    void abandon() noexcept;
};

// A wait for a signal. It is a Waitable.
class Hearing : Pinned {
public:
    Hearing(const SignalSource& source, const EarKind& kind) noexcept;
    ~Hearing();

    bool ready() noexcept { return has_ended_wait_ = has_value(); }
    [[nodiscard]] Emitted emitted() const noexcept { return Emitted{ear_ != nullptr ? ear_->oldest : 0}; }
    void park(Waker waker);
    Waker* link(Linking /*tag*/) noexcept {
        if (ear_ == nullptr || ear_->has_value() || ear_->source_is_gone) return nullptr;
        ear_->Link<InSource>::unlink();
        ear_->source->ears.push_back(*ear_);
        ear_->is_parked = has_ended_wait_ = true;  // unless it is withdrawn
        return &ear_->waker;
    }
    void withdraw() noexcept {
        if (ear_ != nullptr) ear_->is_parked = false;
        has_ended_wait_ = false;
    }
    static WaitDescription describe() noexcept {
        return {.what = "a Signal", .needs_result = true, .holds_value = true};
    }

protected:
    [[nodiscard]] bool has_value() const noexcept { return ear_ != nullptr && ear_->has_value(); }
    // Opens one if the constructor could not. Throws UsageError outside a coroutine.
    Ear& need_ear();

    Ear* ear_ = nullptr;
    bool has_ended_wait_ = false;

private:
    const SignalSource* source_;
    const EarKind* kind_;
};

}  // namespace weft::detail
