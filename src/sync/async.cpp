// The handles on either side of an Operation.

#include "sync/operation.hpp"

namespace weft::detail {
namespace {

Operation& existing(const std::shared_ptr<Operation>& operation) {
    if (operation == nullptr)
        throw NoValue("weft: this handle refers to no operation, so there is no value.");
    return *operation;
}

}  // namespace

// A stopped waiter must outwait work that may write to its stack: work that it started, or whose only handle
// the stop destroys.
OperationWait::~OperationWait() {
    if (handle_ != nullptr && operation_ != nullptr) operation_->note_handle_goes(true);
    if (handle_ == nullptr || ready() || !in_coroutine() || operation_->is_detached()) return;
    const bool is_stopped = stop_is_due();
    if (!is_stopped && waits_are_cut_short()) return;  // What is waited for in a Shield is wanted.
    const bool has_only_handle = operation_.use_count() <= 2;
    if (has_only_handle) operation_->note_unwanted();
    if (!is_stopped) return;
    const bool is_starter = operation_->starter() == this_coroutine_key();
    const bool cancels = has_only_handle && (is_starter || goes_with_stop(handle_));
    if (cancels) operation_->cancel_and_report();
    if (cancels || is_starter) operation_->outwait_worker(operation_, 2);
    operation_->note_handle_goes(true);
}

// The same for a starter that is stopped in another wait. Its handle may not be the last.
OperationBase::~OperationBase() {
    if (operation_ == nullptr || operation_->is_done() || operation_->is_detached()) return;
    if (operation_.use_count() > 1 && operation_->starter() == this_coroutine_key() && goes_with_stop(this))
        operation_->outwait_worker(operation_, 1);
    operation_->note_handle_goes(is_on_own_stack(this));
}

OperationBase& OperationBase::operator=(OperationBase&& other) noexcept {
    if (this == &other) return *this;
    const std::shared_ptr<Operation> old = std::exchange(operation_, std::move(other.operation_));
    if (old != nullptr) old->note_handle_goes(is_on_own_stack(this));
    return *this;
}

bool OperationWait::ready() const noexcept { return operation_ == nullptr || operation_->is_done(); }

void OperationWait::park(Waker waker) {
    waker_ = waker;
    operation_->add_waiter(*this);
}

void OperationWait::withdraw() noexcept { operation_->remove_waiter(*this); }

bool OperationBase::is_done() const noexcept { return operation_ == nullptr || operation_->is_settled(); }
double OperationBase::progress() const noexcept { return operation_ != nullptr ? operation_->progress() : 0; }
bool OperationBase::cancel() const { return operation_ != nullptr && operation_->cancel(); }

void OperationBase::detach() noexcept {
    if (const std::shared_ptr<Operation> operation = std::move(operation_)) operation->detach();
}

bool OperationBase::when_done(std::function<void()> function) const {
    return operation_ != nullptr && operation_->when_done(std::move(function));
}

void* OperationBase::read() const { return existing(operation_).read(); }

bool OperationBase::is_shared() const noexcept {
    return operation_.use_count() > 1 || operation_->may_gain_consumers();
}

void* OperationBase::join_and_read(SourceLocation where) const {
    if (OperationWait wait = as_wait(); suspend_unless_stopped(wait, where) != WaitEnd::Stopped) {
        Operation& operation = existing(wait.operation_);
        if (!operation.is_done() && wait.operation_.use_count() <= 2) {  // The wait was cut short.
            operation.wait_for_worker();
        }
        if (!operation.is_done())
            throw NoValue("weft: a wait for an operation was cut short, so there is no value.");
        return operation.read();
    }
    throw_stop();
}

PromiseBase::PromiseBase() : operation_(Operation::make_for_producer()) {}

Operation& PromiseBase::state() const {
    if (operation_ == nullptr) throw UsageError("weft: a Promise was used after it had been moved from.");
    return *operation_;
}

void PromiseBase::set_error(std::exception_ptr error) const {
    if (error == nullptr) throw std::invalid_argument("weft: set_error() needs an exception, not null.");
    state().complete(nullptr, std::move(error));
}

void PromiseBase::set_progress(double progress) const { state().set_progress(progress); }
bool PromiseBase::is_cancelled() const noexcept {
    return operation_ != nullptr && operation_->is_cancelled();
}
void PromiseBase::on_cancel(std::function<void()> callback) const { state().on_cancel(std::move(callback)); }
void PromiseBase::fail_after_fork(const char* message) const { state().fail_after_fork(message); }
void PromiseBase::connect(OperationBase& operation) const { operation.operation_ = state().for_consumer(); }
void PromiseBase::fulfil(std::shared_ptr<void> value) const { state().complete(std::move(value), nullptr); }

}  // namespace weft::detail
