#include <weft/sync.hpp>

#include <weft/detail/destroyed_objects.hpp>

#include <algorithm>
#include <atomic>
#include <limits>

namespace weft {
namespace {

namespace destroyed = detail::destroyed_objects;

destroyed::Site site_of(const Mutex* mutex) noexcept { return {mutex, destroyed::Kind::Mutex}; }
destroyed::Site site_of(const Semaphore* semaphore) noexcept {
    return {semaphore, destroyed::Kind::Semaphore};
}

std::atomic<std::uint64_t> last_serial{0};

[[noreturn]] void refuse_permits(std::ptrdiff_t count) {
    throw std::invalid_argument("weft: a Semaphore cannot be given " + std::to_string(count) + " permits.");
}

}  // namespace

Semaphore::Semaphore(std::ptrdiff_t permits)
    : permits_(permits, "a Semaphore", detail::Permits::Of::Semaphore), serial_(++last_serial) {
    if (permits < 0) refuse_permits(permits);
    destroyed::note_made(site_of(this));
    // A script that makes one with no permits will release to this one, and not to an older one at this
    // address.
    while (permits == 0 &&
           detail::note_permits_released(&permits_, std::numeric_limits<std::ptrdiff_t>::max()) != 0) {
    }
}

Semaphore::~Semaphore() { destroyed::note_destroyed(site_of(this), {scheduler_, 0, taken_}); }

void Semaphore::note_taken() noexcept {
    ++taken_;
    detail::note_permit_taken(&permits_, serial_);
    if (const std::uint32_t scheduler = this_coroutine_key().scheduler) scheduler_ = scheduler;
}

// A caller whose wait is cut short will release all the same, so it must be counted as having taken one.
void Semaphore::keep(detail::Claim& claim) noexcept {
    claim.take_on_credit();
    claim.keep();
    note_taken();
}

bool Semaphore::try_acquire() noexcept {
    if (!permits_.try_take()) return false;
    note_taken();
    return true;
}

// A destroyed Semaphore may have had this address. Since anyone may release, the permit is that one's only if
// the caller took it from it.
void Semaphore::release(std::ptrdiff_t count) {
    if (count < 0) refuse_permits(count);
    const std::uint64_t taken_from = detail::note_permits_released(&permits_, count);
    if (destroyed::state_of(site_of(this)) == destroyed::State::Gone ||
        (taken_from != 0 && taken_from != serial_)) {
        destroyed::repay(site_of(this), {this_coroutine_key().scheduler, 0, count});
        return;
    }
    if (permits_.count() > std::numeric_limits<std::ptrdiff_t>::max() - count) refuse_permits(count);
    taken_ -= std::min(taken_, count);
    permits_.add(count);
}

std::size_t Semaphore::available() const noexcept {
    return static_cast<std::size_t>(std::max<std::ptrdiff_t>(permits_.count(), 0));
}

Mutex::Mutex() noexcept { destroyed::note_made(site_of(this)); }

// A waiter that it is on its way to gets WaitAbandoned, and so will not unlock it.
Mutex::~Mutex() {
    const CoroutineKey& holder = permit_.holder();
    const std::ptrdiff_t held = 1 - permit_.count() - (permit_.served().first() != nullptr ? 1 : 0);
    destroyed::note_destroyed(site_of(this), {holder.scheduler, holder.id, held});
}

void Mutex::unlock() {
    if (const destroyed::State state = destroyed::state_of(site_of(this)); state != destroyed::State::Live) {
        const CoroutineKey caller = this_coroutine_key();
        const bool holds_this_one = state == destroyed::State::Replaced && permit_.holder() == caller;
        if (!holds_this_one && destroyed::repay(site_of(this), {caller.scheduler, caller.id, 1})) return;
    }
    if (!is_locked()) detail::throw_usage_error("weft: a Mutex was unlocked while it was not locked.");
    permit_.unlock();
}

}  // namespace weft
