#pragma once

// Permits, and a fair queue for them: what semaphores, mutexes, channels and named locks are made of.

#include <weft/guards.hpp>

#include <cstddef>
#include <optional>

namespace weft::detail {

class Claim;

// A script, with its arms, remembers the last few Semaphores that it holds permits of. A release gives the
// serial number of the Semaphore that the script took the permit from, or 0 if it held none at that address.
void note_permit_taken(const void* address, std::uint64_t serial) noexcept;
std::uint64_t note_permits_released(const void* address, std::ptrdiff_t count) noexcept;

// Before a wait for a Mutex. Throws UsageError if the caller holds it, and reports if the caller has paused
// the holder.
void check_holder(const CoroutineKey& holder);

// The count is negative while permits are owed.
class Permits {
public:
    enum class Of : std::uint8_t { Lock, Semaphore, Items, Room };

    Permits(std::ptrdiff_t count, const char* name, Of what) noexcept
        : count_(count), name_(name), what_(what) {}
    ~Permits();

    [[nodiscard]] std::ptrdiff_t count() const noexcept { return count_; }
    [[nodiscard]] Of what() const noexcept { return what_; }
    // A permit is free only while every waiter is paused, so this overtakes nobody who could have had it.
    bool try_take() noexcept {
        if (count_ <= 0) return false;
        --count_;
        if (what_ == Of::Lock) holder_ = this_coroutine_key();
        return true;
    }
    void add(std::ptrdiff_t change) noexcept {
        count_ += change;
        holder_ = {};
        if (count_ > 0 && (!waiting_.empty() || returned_ != nullptr)) hand_out();
    }
    // The waiter that is next, passing over paused ones. Null if there is none.
    [[nodiscard]] Claim* next_waiter() noexcept;
    // The claims that have been granted a permit or dismissed, and still exist, oldest first.
    [[nodiscard]] const List<Claim>& served() const noexcept { return served_; }
    // Ends every wait with no permit.
    void dismiss_waiters() noexcept;

    // The coroutine that last got the permit, if there is only one.
    [[nodiscard]] const CoroutineKey& holder() const noexcept { return holder_; }

protected:
    // Takes the permit from a waiter that has been granted it and has not yet run. That one is next again,
    // and cannot be overtaken a second time.
    bool overtake() noexcept;
    // As add(1), but the waiter that gets it resumes only in the next frame, and may be overtaken until then.
    void add_for_next_frame() noexcept;

private:
    friend class Claim;

    void hand_out() noexcept;
    [[nodiscard]] Claim* front() const noexcept;

    std::ptrdiff_t count_;
    const char* name_;
    Of what_;
    CoroutineKey holder_;
    std::int64_t last_place_ = 0;
    List<Claim> waiting_;
    // Each paused waiter is passed over once. When its pause ends it joins a heap, which gives it its old
    // place.
    List<Claim> passed_over_;
    Claim* returned_ = nullptr;
    List<Claim> served_;  // granted or dismissed: they too must learn if these permits are destroyed
};

// A wait for one permit. Until keep(), a permit that it was granted goes back when it is destroyed, so a
// stop can lose none.
class Claim : public Link<Claim> {
public:
    explicit Claim(Permits& permits) noexcept
        : permits_(&permits),
          name_(permits.name_),
          coroutine_(permits.what_ == Permits::Of::Lock ? this_coroutine_key() : CoroutineKey()) {}
    ~Claim() {
        if (state_ != State::Idle) give_back();
    }

    // Takes the first place in the queue, ahead of parking.
    void jump_queue() noexcept;
    // Until it is granted or dismissed. The engine's own code may take a free permit; it only cannot wait for
    // one.
    [[nodiscard]] WEFT_ALWAYS_INLINE WaitEnd wait(SourceLocation where) {
        for (;;) {
            depart(begin_queueing(where));
            if (const std::optional<WaitEnd> end = finish_queueing()) return *end;
        }
    }
    // Throws WaitAbandoned if the permits were destroyed before they had dismissed it.
    void check_abandoned() const;
    void take_on_credit() noexcept;
    // Called by another coroutine: takes a permit for this waiter, whose wait then returns even if it is
    // stopped.
    void complete() noexcept;
    void keep() noexcept {
        unlink();
        state_ = State::Idle;
    }
    void give_back() noexcept;

    [[nodiscard]] bool granted() const noexcept { return state_ == State::Granted; }
    [[nodiscard]] bool completed() const noexcept { return state_ == State::Completed; }
    [[nodiscard]] bool orphaned() const noexcept { return permits_ == nullptr; }

    bool ready() noexcept {
        if (!granted() && permits_->count_ > 0) grant();
        return granted();
    }
    void park(Waker waker) noexcept;
    void withdraw() noexcept;
    void unpaused() noexcept;
    [[nodiscard]] WaitDescription describe() const noexcept;

    bool is_saved = false;  // A saved script keeps what it is granted.

private:
    friend class Permits;

    enum class State : std::uint8_t { Idle, Waiting, PassedOver, Returned, Granted, Dismissed, Completed };

    [[nodiscard]] bool is_queued() const noexcept {
        return state_ == State::Waiting || state_ == State::PassedOver || state_ == State::Returned;
    }
    Departure begin_queueing(SourceLocation where);
    std::optional<WaitEnd> finish_queueing();  // Gives nothing if it has been overtaken, and must wait again.
    void grant() noexcept;
    void serve(State how) noexcept;
    void leave_queue() noexcept;
    void join_heap() noexcept;
    static void merge(Claim* first, Claim* second, Claim*& into) noexcept;

    Permits* permits_;
    const char* name_;
    Waker waker_;
    CoroutineKey coroutine_;
    std::int64_t place_;  // in the queue: the lowest is first
    State state_ = State::Idle;
    bool parked_ = false;
    bool overtaken_ = false;
    bool wakes_next_frame_ = false;
    // In a skew heap.
    Claim* left_;
    Claim* right_;
    Claim** pointed_from_;
};

// The one permit of a lock, which may be taken together with others by trying and backing off.
class LockPermit final : public Permits, Holding {
public:
    explicit LockPermit(const char* name) noexcept;

    [[nodiscard]] WEFT_ALWAYS_INLINE WaitEnd lock(SourceLocation where) {
        const Got how = count() <= 0 ? Got::ByWaiting : Got::AtOnce;
        Claim claim(*this);
        const WaitEnd end = claim.wait(where);
        if (end != WaitEnd::Stopped) hold(claim, how);
        return end;
    }
    bool try_lock() noexcept;
    void unlock() noexcept;

private:
    static constexpr std::uint64_t never = ~std::uint64_t{0};

    // How its holder got it: at once, after a wait, or by a try that followed a wait for another.
    enum class Got : std::uint8_t { AtOnce, ByWaiting, AfterWaiting };

    static LockPermit* newest_held() noexcept;
    void hold(Claim& claim, Got how) noexcept;
    void on_given_up() noexcept override { unlock(); }

    Got got_ = Got::AtOnce;
    std::uint64_t failed_try_in_ = never;  // the frame in which its holder failed to get another
    unsigned wasted_ = 0;                  // hand-overs in a row to a holder that only backed off
};

}  // namespace weft::detail
