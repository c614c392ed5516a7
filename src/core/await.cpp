// Between scripts and C++20 coroutines.

#include "core/switching.hpp"

#include <weft/async.hpp>

#include <coroutine>

namespace weft::detail {
namespace {

std::unique_lock<std::mutex> lock_loans() { return std::unique_lock(process_mutex(Shared::Operations)); }

// Whether it was stopped because an owner has gone or a run_while() is false. Objects that it uses may then
// be destroyed, so it must not run on to its next wait.
bool may_have_lost_its_objects(const Task& self) noexcept {
    for (const Task* task = &self; task != nullptr; task = outer_task(*task)) {
        const OwnerState& owner = *task->owner;
        if (task->stop.is_forced() || !owner.active) return true;
        if (owner.condition != nullptr && owner.condition->newest_stopped != 0) return true;
    }
    return false;
}

}  // namespace

// Its frame is in the Loan, which may be gone as soon as it is complete. So complete() is called by operator
// delete, which touches the frame last, whether the awaitable resumes the coroutine or destroys it.
struct Loan::Continuation {
    struct promise_type {
        static void* operator new(std::size_t size, Loan& loan) {
            if (size <= sizeof(CoroutineFrame::room)) return &loan.frame_;
            // A compiler with larger frames gets the heap, and the Loan's address goes before the frame.
            auto* header = static_cast<CoroutineFrame*>(
                ::operator new (sizeof(CoroutineFrame) + size, std::align_val_t{alignof(CoroutineFrame)}));
            header->loan = &loan;
            return header + 1;
        }
        static void operator delete(void* frame, std::size_t size) noexcept {
            const bool is_on_heap = size > sizeof(CoroutineFrame::room);
            CoroutineFrame* header = static_cast<CoroutineFrame*>(frame) - (is_on_heap ? 1 : 0);
            Loan& loan = *header->loan;
            if (is_on_heap) ::operator delete (header, std::align_val_t{alignof(CoroutineFrame)});
            loan.complete();
        }

        Continuation get_return_object() noexcept {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_always initial_suspend() noexcept { return {}; }
        static std::suspend_never final_suspend() noexcept { return {}; }
        static void return_void() noexcept {}
        static void unhandled_exception() noexcept {}
    };

    std::coroutine_handle<> handle;
};

Loan::Continuation Loan::continuation() {
    was_resumed_ = true;
    co_return;
}

void* Loan::make_continuation() noexcept {
    frame_.loan = this;
    return continuation().handle.address();
}

// Its await_resume() may be what releases a lock. After a cancel, what it throws is expected.
void Loan::discard_result() noexcept {
    if (const auto discard = std::exchange(discard_, std::nullopt); discard && was_resumed_)
        thrown_by(*discard);
}

void Loan::complete() noexcept {
    std::shared_ptr<void> kept;  // It may hold this very object, and goes once the lock is free.
    auto lock = lock_loans();
    if (kept_ != nullptr) {
        lock.unlock();
        discard_result();
        lock.lock();
    }
    is_complete_ = true;
    kept = std::move(kept_);
    Waker(waker_).wake();
}

bool Loan::ready() const noexcept {
    const auto lock = lock_loans();
    return is_complete_;
}

void Loan::park(Waker waker) noexcept {
    const auto lock = lock_loans();
    waker_ = waker;
    if (is_complete_) waker.wake();
}

void Loan::keep_until_complete(std::shared_ptr<void> stacks) noexcept {
    auto lock = lock_loans();
    if (!is_complete_) return static_cast<void>(kept_ = std::move(stacks));
    lock.unlock();
    discard_result();
}

void Loan::wait(FunctionRef<void()> cancel, FunctionRef<void()> discard, SourceLocation where) {
    discard_ = discard;
    Task& self = *this_thread().running;
    WaitEnd end = WaitEnd::Ended;
    const std::exception_ptr error = thrown_by([&] { end = suspend_unless_stopped(*this, where); });
    const bool is_cancelled = !ready();
    if (is_cancelled) {
        self.edit_extras().loans.push_back(*this);
        try {
            const Shield shield;
            cancel();
        } catch (...) {
            self.core->report({"the cancel function of an await()", nullptr, self.owner},
                              std::current_exception());
        }
        outwait_loans(self);
    }
    // With a result to give, a stop lands at the next wait.
    const bool must_stop = end == WaitEnd::Stopped && (is_cancelled || may_have_lost_its_objects(self));
    if (was_resumed_ && error == nullptr && !must_stop) return;
    {
        const Shield shield;
        discard_result();
    }
    if (error != nullptr) std::rethrow_exception(error);
    if (end == WaitEnd::Stopped) throw_stop();
    std::rethrow_exception(abandoned_error(describe().what));
}

void outwait_loans(Task& self) noexcept {
    while (Loan* loan = self.extras().loans.first()) {
        try {
            const Shield shield;
            suspend_on(*loan, self.waiting_at);
        } catch (...) {  // There is no memory to wait with.
        }
        if (!loan->ready()) stop_the_others(self);  // It may be waiting for the end of one of them.
        if (!loan->ready()) {
            give_up(self,
                    "could not wait for an await() to complete, since its owner or scheduler was destroyed, "
                    "and is given up: the objects on its stack are never destroyed. Stop it, and tick until "
                    "it is done, first.");
        }
        loan->unlink();
    }
}

void pass_loans_on(Task& self) noexcept {
    Task* outer = outer_task(self);
    while (Loan* loan = self.edit_extras().loans.pop_front()) {
        loan->keep_until_complete(self.core->stacks);
        if (outer != nullptr) outer->edit_extras().loans.push_back(*loan);
    }
}

std::uint32_t current_scheduler_id() noexcept {
    const Core* core = Core::find_current();
    return core != nullptr ? core->id : 0;
}

void run_on_scheduler(std::uint32_t id, const std::function<void()>& function) noexcept {
    Core* core = core_at_hand(id);
    try {
        if (core == nullptr && id != 0 && Inbox::send(id, function)) return;
    } catch (const std::bad_alloc&) {  // The wrong thread is better than never.
    }
    std::optional<CallbackScope> scope;
    if (core != nullptr) scope.emplace(*core);
    if (const std::exception_ptr error = thrown_by(function))
        ErrorSink::current().report("a C++20 coroutine", error);
}

}  // namespace weft::detail
