#pragma once

#include "base/assert.hpp"

#include <weft/scheduling/suspend.hpp>

#include <cstdint>

namespace weft::detail {

enum class Stop : std::uint8_t {
    Polite,
    Forced,  // by a destructor that cannot wait: it overrides shields, and cuts the waits of the unwinding
             // short
};

// What stands between a coroutine and a stop.
class StopState {
public:
    // The one place that decides whether a stop may land. For a coroutine that is stopping, it says how a
    // wait ends, whether that is about to begin or under way. Ended means that the wait runs its course.
    [[nodiscard]] WaitEnd judge(bool unwinding) const noexcept {
        if (closing_ != Closing::No) {
            return forced_ && closing_ == Closing::Politely ? WaitEnd::CutShort : WaitEnd::Ended;
        }
        const bool shielded = shields_ != 0 && (!overriding_ || destructor_shields_ != 0);
        if (!shielded && !unwinding) return WaitEnd::Stopped;
        return forced_ ? WaitEnd::CutShort : WaitEnd::Ended;
    }
    [[nodiscard]] bool lands_on_suspended() const noexcept { return judge(unwinding_) != WaitEnd::Ended; }

    [[nodiscard]] bool is_forced() const noexcept { return forced_; }
    [[nodiscard]] bool is_closing() const noexcept { return closing_ != Closing::No; }
    [[nodiscard]] bool has_broken() const noexcept { return broke_; }
    // Whether a forced stop of the suspended coroutine would be thrown through a Shield.
    [[nodiscard]] bool would_override() const noexcept {
        return shields_ != 0 && destructor_shields_ == 0 && !unwinding_ && !is_closing();
    }

    // Returns whether the stop will be thrown through a Shield.
    bool force() noexcept {
        if (forced_) return false;
        forced_ = true;
        return overriding_ = shields_ > destructor_shields_;
    }
    // Only the first throw overrides shields: those of the unwinding hold.
    void note_thrown() noexcept { overriding_ = false; }
    void note_break() noexcept { broke_ = true; }
    void note_suspension(bool unwinding) noexcept { unwinding_ = unwinding; }

    void raise_shield(bool in_destructor) noexcept {
        ++shields_;
        if (in_destructor) ++destructor_shields_;
    }
    void lower_shield(bool in_destructor) noexcept {
        WEFT_ASSERT(shields_ != 0 && (!in_destructor || destructor_shields_ != 0));
        if (--shields_ == 0) overriding_ = false;
        if (in_destructor) --destructor_shields_;
    }

    // While it waits for children that it has stopped, which may be using its stack. Only a force that it has
    // not yet passed on to them ends that wait.
    void begin_closing(Stop passed_on) noexcept {
        WEFT_ASSERT(!is_closing());
        closing_ = passed_on == Stop::Forced ? Closing::ByForce : Closing::Politely;
    }
    void end_closing() noexcept {
        WEFT_ASSERT(is_closing());
        closing_ = Closing::No;
    }

private:
    enum class Closing : std::uint32_t { No, Politely, ByForce };

    std::uint32_t shields_ = 0;
    std::uint32_t destructor_shields_ = 0;
    bool forced_ = false;
    bool overriding_ = false;
    bool unwinding_ = false;         // It is suspended with an exception in flight.
    bool broke_ = false;             // It called yield_break() before any stop reached it.
    Closing closing_ = Closing::No;  // It fills the padding, so that a start clears all this in one store.
};

}  // namespace weft::detail
