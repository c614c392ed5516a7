#include <weft/vocabulary/semaphore.hpp>

#include <algorithm>
#include <limits>
#include <string>

namespace weft {

Semaphore::Semaphore(std::ptrdiff_t permits) : permits_(0, "a Semaphore") { release(permits); }

// A caller whose wait is cut short will release all the same, so it must be counted as having taken one.
void Semaphore::acquire(SourceLocation where) {
    if (detail::Claim claim(permits_); claim.wait(where) != WaitEnd::Stopped) {
        claim.take_on_credit();
        return claim.keep();
    }
    throw_stop();
}

void Semaphore::release(std::ptrdiff_t count) {
    constexpr std::ptrdiff_t most = std::numeric_limits<std::ptrdiff_t>::max();
    if (count < 0 || permits_.count() > most - count) {
        throw std::invalid_argument("weft: a Semaphore cannot be given " + std::to_string(count) +
                                    " permits.");
    }
    permits_.add(count);
}

std::size_t Semaphore::available() const noexcept {
    return static_cast<std::size_t>(std::max<std::ptrdiff_t>(permits_.count(), 0));
}

void Mutex::lock(SourceLocation where) {
    if (permit_.holder().id != 0 && permit_.holder() == this_coroutine_key()) {
        detail::throw_usage_error(
            "weft: a coroutine locked a Mutex that it already holds, which would never end.");
    }
    if (permit_.lock(where) == WaitEnd::Stopped) throw_stop();
}

void Mutex::unlock() {
    if (!is_locked()) detail::throw_usage_error("weft: a Mutex was unlocked while it was not locked.");
    permit_.unlock();
}

}  // namespace weft
