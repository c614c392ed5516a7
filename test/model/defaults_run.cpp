// Listeners miss nothing, no loop freezes a frame, a lock may go before its holder, and a stop cancels.

#include "model/library_run.hpp"

namespace weft::model {

// Odd values go to one of the pair, and even ones to the other.
void LibraryRun::emit() {
    signal_.emit(++emitted_);
    pair_.at(static_cast<std::size_t>(emitted_ % 2)).emit(emitted_);
}

// Both arms hear each value, and only one may have it.
int LibraryRun::hear_in_arms() {
    const auto hear = [this] { return signal_.next(); };
    return std::visit([](int value) { return value; }, first_of(hear, hear));
}

// Once it has heard one emit, each that has been made since must follow at once.
void LibraryRun::hear_all(unsigned way) {
    const auto next = [&]() -> std::optional<int> {
        if (way == 0) return signal_.next();
        if (way == 2) return with_timeout(time_unit, signal_);
        if (way == 3) return with_timeout(time_unit, [&] { return signal_.next(); });
        if (way == 4) return hear_in_arms();
        if (way == 5) return std::visit([](int value) { return value; }, first_of(pair_[0], pair_[1]));
        const auto first = first_of(signal_, WaitForFrames(2));
        return first.index() == 0 ? std::optional(std::get<0>(first)) : std::nullopt;
    };
    std::optional<int> last;
    for (int count = 0; count != 4; ++count) {
        const std::optional<int> value = next();
        // An observer's emit may come when the listener is already running.
        if (last && value && !has_hooks_)
            require(*value == *last + 1, "a listener missed a value, or had one twice");
        last = value;
        // What the listener makes another coroutine emit, it hears too.
        if (count == 1) start_coroutine([this] { emit(); });
    }
}

// Only once in a program, since it is slow.
void LibraryRun::spin() {
    check_stop();
    if (std::exchange(has_spun_, true)) return;
    const std::uint64_t first = frame();
    int turns = 0;
    for (; turns <= 100'001 && frame() == first && !waits_are_cut_short(); ++turns) check_stop();
    require(turns <= 100'001, "a loop that never waits kept the frame");
}

void LibraryRun::lock_fleeting(const Statement& statement, Owner* scope) {
    check_stop();
    Mutex& mutex = **fleeting_;
    const std::shared_ptr<int> holders = fleeting_holders_;
    try {
        mutex.lock();
    } catch (const WaitAbandoned&) {
        return require(holders != fleeting_holders_, "a wait for a mutex that is still there was abandoned");
    }
    const int counted = waits_are_cut_short() ? 0 : 1;
    require((*holders += counted) <= 1, "two held the fleeting mutex at once");
    const Object release(*this, [&] {
        *holders -= counted;
        mutex.unlock();
    });
    run(statement.body, scope);
}

void LibraryRun::await_promise(bool with_limit) {
    check_stop();
    const Promise<> promise;
    const Object buffer(*this, [&] {
        require(promise.is_cancelled() || waits_are_cut_short(), "a stack unwound under an operation");
    });
    if (with_limit) return static_cast<void>(with_timeout(time_unit, promise.operation()));
    promise.operation().join();
}

void LibraryRun::run_defaults(const Statement& statement, Owner* scope) {
    most_alive_ = ~std::size_t{0};
    switch (statement.op) {
        case Op::Observe: return observe(statement);
        case Op::Local: return add_local(statement);
        case Op::HearAll: return hear_all(statement.a);
        case Op::Spin: return spin();
        case Op::LockFleeting: return lock_fleeting(statement, scope);
        case Op::AwaitPromise: return await_promise(statement.a != 0);
        default:
            if (statement.a != 0) fleeting_ = std::make_unique<std::optional<Mutex>>();
            fleeting_->emplace();
            fleeting_holders_ = std::make_shared<int>();
    }
}

}  // namespace weft::model
