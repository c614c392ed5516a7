#include <weft/sync.hpp>

namespace weft {

Event::Event(Event&& other) noexcept : set_(other.set_) { waiters_.take_all(other.waiters_); }

Event& Event::operator=(Event&& other) noexcept {
    if (this == &other) return *this;
    abandon();
    set_ = other.set_;
    waiters_.take_all(other.waiters_);
    return *this;
}

void Event::set() noexcept {
    set_ = true;
    while (const Wait* wait = waiters_.pop_front()) wait->waker_.wake_here();
}

void Event::pulse() noexcept {
    set_ = false;
    while (Wait* wait = waiters_.pop_front()) {
        wait->was_pulsed_ = true;
        wait->waker_.wake_here();
    }
}

void Event::abandon() noexcept {
    while (const Wait* wait = waiters_.pop_front())
        wait->waker_.fail(detail::abandoned_error(wait->describe().what));
}

}  // namespace weft
