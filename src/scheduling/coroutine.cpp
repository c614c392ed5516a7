// Handles, and the guards that act on the calling coroutine.

#include "scheduling/stopping.hpp"
#include "scheduling/thread_state.hpp"

#include <weft/scheduling/guards.hpp>

namespace weft {
namespace {

using detail::Result;
using detail::Task;
using detail::this_thread;

Task* task_of(const Coroutine<>& handle) noexcept {
    const Result* result = detail::Access::result(handle);
    return result != nullptr ? result->task : nullptr;
}

// For calls that change the coroutine.
Task* checked_task_of(const Coroutine<>& handle) {
    Task* task = task_of(handle);
    if (task != nullptr) task->core->check_thread();
    return task;
}

void set_paused(const Coroutine<>& handle, bool paused) {
    if (Task* task = checked_task_of(handle)) {
        task->paused_itself = paused;
        refresh(*task);
    }
}

Task* attach_to_caller(Coroutine<>& handle) noexcept {
    Task* task = this_thread.running;
    if (task != nullptr) detail::Access::attach(handle, *task->result);
    return task;
}

}  // namespace

// A handle in a local variable of the coroutine that started this one is noted: that coroutine may yet wait
// for it, so a skip must take it along.
void Coroutine<>::attach(Result* result) noexcept {
    result_ = result;
    if (result == nullptr) return;
    ++result->references;
    Task* holder = this_thread.running;
    Task* task = result->task;
    place_ = Place::Elsewhere;
    if (holder == nullptr || task == nullptr || !is_local_of(*holder, this)) return;
    if (task == holder) {
        place_ = Place::Own;
        ++task->own_handles;
    } else if (task->starter_id == holder->id && task->core == holder->core) {
        place_ = Place::Starters;
        if (task->handles_kept++ == 0) holder->kept.push_back(*task);
    }
}

void Coroutine<>::detach() noexcept {
    Result& result = *std::exchange(result_, nullptr);
    if (Task* task = result.task) {
        if (place_ == Place::Own) --task->own_handles;
        if (place_ == Place::Starters && --task->handles_kept == 0)
            detail::List<Task, detail::InStarter>::remove(*task);
    }
    release(result);
}

Coroutine<>& Coroutine<>::operator=(const Coroutine& other) noexcept {
    if (this != &other) *this = Coroutine(other);
    return *this;
}

Coroutine<>& Coroutine<>::operator=(Coroutine&& other) noexcept {
    // Letting go may run on_error, which must find this handle whole.
    const Coroutine taken(std::move(other));
    const Coroutine old(std::move(*this));
    attach(taken.result_);
    return *this;
}

Status Coroutine<>::status() const noexcept { return result_ != nullptr ? result_->status : Status::Stopped; }

std::string_view Coroutine<>::name() const noexcept {
    return result_ != nullptr ? std::string_view(result_->name) : std::string_view();
}

std::uint64_t Coroutine<>::id() const noexcept {
    const Task* task = task_of(*this);
    return task != nullptr ? task->id : 0;
}

Coroutine<> Coroutine<>::wait(SourceLocation where) const {
    Coroutine own = *this;
    suspend_on(own, where);
    return own;
}

void* Coroutine<>::read(bool needs_value) const {
    if (result_ == nullptr) throw NoValue("weft: this handle refers to no coroutine, so there is no value.");
    const char* why = " was stopped, and has no value.";
    switch (result_->status) {
        case Status::Failed: result_->unlink(); std::rethrow_exception(result_->error);
        case Status::Running:
            why = " is still running, and has no value yet. Wait for it with join().";
            break;
        case Status::Stopped: break;
        case Status::Finished:
            if (!needs_value || result_->value != nullptr) return result_->value;
            why = " ended by yield_break(), and has no value.";
    }
    throw NoValue("weft: " + label(*result_) + why);
}

bool Coroutine<>::is_shared() const noexcept { return result_ != nullptr && result_->references > 1; }

bool Coroutine<>::holds_value() const noexcept {
    return status() == Status::Finished && result_->value != nullptr;
}

bool Coroutine<>::stop() const {
    Task* task = checked_task_of(*this);
    if (task != nullptr) detail::stop(*task, false);
    return task != nullptr;
}

void Coroutine<>::pause() const { set_paused(*this, true); }
void Coroutine<>::resume() const { set_paused(*this, false); }

bool Coroutine<>::is_paused() const noexcept {
    const Task* task = task_of(*this);
    return task != nullptr && task->has(detail::flag::paused);
}

PauseToken Coroutine<>::hold() const {
    Task* task = checked_task_of(*this);
    if (task == nullptr) return {};
    ++task->holds;
    ++result_->references;
    refresh(*task);
    return detail::Access::token(result_, [](void* target) noexcept {
        Result& result = *static_cast<Result*>(target);
        if (result.task != nullptr) {
            --result.task->holds;
            refresh(*result.task);
        }
        release(result);
    });
}

void Coroutine<>::skip() const {
    if (Task* task = checked_task_of(*this)) task->core->skips.request(*task);
}

Coroutine<> this_coroutine() {
    Coroutine<> handle;
    detail::Access::attach(handle, *detail::running_task("this_coroutine() was called").result);
    return handle;
}

Shield::Shield(const char* function) noexcept : in_destructor_(function[0] == '~') {
    if (Task* task = attach_to_caller(coroutine_)) {
        ++task->shields;
        if (in_destructor_) ++task->destructor_shields;
    }
}

Shield::Shield(InDestructor /*tag*/) noexcept : Shield("~") {}

void GiveUpHook::attach() noexcept {
    unlink();
    if (Task* task = this_thread.running) task->hooks.push_back(*this);
}

Shield::~Shield() {
    if (Task* task = task_of(coroutine_)) {
        if (--task->shields == 0) task->flags &= ~detail::flag::overriding;
        if (in_destructor_) --task->destructor_shields;
    }
}

void ErrorWatch::watch(const Coroutine<>& coroutine) noexcept {
    if (Result* result = detail::Access::result(coroutine)) ++result->waiters;
    if (Result* result = detail::Access::result(coroutine_)) --result->waiters;
    coroutine_ = coroutine;
}

NoSkip::NoSkip() noexcept {
    if (Task* task = attach_to_caller(coroutine_)) {
        ++task->no_skips;
        ++task->timeline->no_skips;
    }
}

NoSkip::~NoSkip() {
    if (Task* task = task_of(coroutine_)) {
        --task->no_skips;
        --task->timeline->no_skips;
    }
}

}  // namespace weft
