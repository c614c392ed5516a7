// The handles on either side of an Operation.

#include "vocabulary/operation.hpp"

#include <weft/scheduling/guards.hpp>

namespace weft::detail {
namespace {

// Keeps a coroutine that leaves a join early from unwinding under a worker that may be using its stack.
class WorkGuard {
public:
    explicit WorkGuard(const std::shared_ptr<Operation>& operation) noexcept : operation_(operation) {}
    WorkGuard(const WorkGuard&) = delete;
    WorkGuard& operator=(const WorkGuard&) = delete;

    ~WorkGuard() {
        if (operation_->is_done() || !operation_->is_work()) return;
        try {
            operation_->cancel();
            const Shield shield(InDestructor{});
            OperationWait wait(operation_);
            if (suspend_on(wait)) return;
        } catch (...) {  // There is no memory to wait with.
        }
        operation_->block_until_done();
    }

private:
    const std::shared_ptr<Operation>& operation_;
};

Operation& existing(const std::shared_ptr<Operation>& operation) {
    if (operation == nullptr)
        throw NoValue("weft: this handle refers to no operation, so there is no value.");
    return *operation;
}

}  // namespace

bool OperationWait::ready() const noexcept { return operation_ == nullptr || operation_->is_done(); }

void OperationWait::park(Waker waker) {
    waker_ = waker;
    operation_->add_waiter(*this);
}

void OperationWait::withdraw() noexcept { operation_->remove_waiter(*this); }

bool OperationBase::is_done() const noexcept { return operation_ == nullptr || operation_->is_settled(); }
double OperationBase::progress() const noexcept { return operation_ != nullptr ? operation_->progress() : 0; }
bool OperationBase::cancel() const { return operation_ != nullptr && operation_->cancel(); }
void* OperationBase::read() const { return existing(operation_).read(); }

bool OperationBase::is_shared() const noexcept {
    return operation_.use_count() > 1 || operation_->may_gain_consumers();
}

void* OperationBase::join_and_read(SourceLocation where) const {
    const std::shared_ptr<Operation> operation = operation_;  // This handle may go during the wait.
    OperationWait wait(operation);
    if (existing(operation).is_done() || !in_coroutine()) {
        suspend_on(wait, where);
    } else {
        const WorkGuard guard(operation);
        suspend_on(wait, where);
    }
    return operation->read();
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
