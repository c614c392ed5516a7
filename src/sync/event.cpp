#include <weft/sync.hpp>

#include <string>
#include <utility>

namespace weft {

std::exception_ptr detail::abandoned_error(const char* what) noexcept {
    try {
        throw WaitAbandoned(std::string("weft: ") + what +
                            " was destroyed while a coroutine waited on it. Catch weft::WaitAbandoned, or "
                            "stop the waiter first.");
    } catch (...) {
        return std::current_exception();
    }
}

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
