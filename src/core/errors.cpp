// How errors reach on_error.

#include "core/current.hpp"

#include <weft/async.hpp>

#include <cstdio>

namespace weft {
namespace detail {
namespace {

// Past this, an on_error that keeps causing errors is left out, and they go to stderr.
constexpr unsigned most_nested_reports = 4;

// The text lasts only for the call, since Microsoft's runtime rethrows a copy of the exception.
void use_message_of(const std::exception_ptr& error, FunctionRef<void(const char*)> use) {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& caught) {
        use(caught.what());
    } catch (...) {
        use("an exception that is not a std::exception");
    }
}

// The text is followed by a zero.
std::string_view owner_name_of(const ErrorOrigin& origin) noexcept {
    if (origin.owner != nullptr) return named_owner_of(*origin.owner).name;
    return origin.result != nullptr ? std::string_view(origin.result->owner_name) : "";
}

ErrorReport make_report(const ErrorOrigin& origin, const std::exception_ptr& error) {
    ErrorReport report{origin.callback, {}, error};
    use_message_of(error, [&report](const char* message) { report.message = message; });
    const Result* result = origin.result;
    if (result != nullptr) report.coroutine_name = result->name;
    try {
        report.owner_name = owner_name_of(origin);
        if (result != nullptr && result->started_at.file != nullptr) {
            report.started_at = {result->started_at.file, result->started_at.line, {}};
        }
    } catch (const std::bad_alloc&) {  // The report does without these.
    }
    return report;
}

void print_message(const ErrorOrigin& origin, const char* message) noexcept {
    const Result* from = origin.result;
    const char* owner = owner_name_of(origin).data();
    const char* of = owner[0] != '\0' ? " of '" : "";
    const char* end = owner[0] != '\0' ? "'" : "";
    if (from != nullptr && !from->name.empty()) {
        std::fprintf(stderr, "weft: error in coroutine '%s'%s%s%s: %s\n", from->name.c_str(), of, owner, end,
                     message);
    } else if (from != nullptr && from->started_at.file != nullptr) {
        std::fprintf(stderr, "weft: error in the coroutine%s%s%s started at %s:%d: %s\n", of, owner, end,
                     from->started_at.file, from->started_at.line, message);
    } else {
        std::fprintf(stderr, "weft: error in %s%s%s%s%s: %s\n", origin.words, origin.callback, of, owner, end,
                     message);
    }
}

// For an error that has no on_error to go to. It needs no memory, since having none may be the error.
void print_error(const ErrorOrigin& origin, const std::exception_ptr& error) noexcept {
    use_message_of(error, [&origin](const char* message) { print_message(origin, message); });
}

}  // namespace

void Core::report(const ErrorOrigin& origin, const std::exception_ptr& error) noexcept {
    const bool can_call = !on_error_is_gone_ && reports_under_way_ != most_nested_reports;
    if (!can_call || (!options.on_error && !observers.any())) return print_error(origin, error);
    // The report is made first, since observers and on_error may destroy the owner.
    std::optional<CallbackScope> scope;
    ++reports_under_way_;
    bool handled = false;
    try {
        const ErrorReport report = make_report(origin, error);
        scope.emplace(*this);
        observers.tell_each([&](Observer& observer) { observer.on_error(report); });
        if (options.on_error && !on_error_is_gone_) {
            options.on_error(report);
            handled = true;
        }
    } catch (...) {  // What on_error has not handled goes to stderr.
    }
    if (!handled) print_error({origin.words, origin.result, nullptr, origin.callback}, error);
    --reports_under_way_;
}

void Core::report_unread(Result& result) noexcept {
    result.unlink();
    report({"an unnamed coroutine", &result}, result.error);
}

void Core::report_fault(const Task& task, const char* what) noexcept {
    const std::exception_ptr error =
        thrown_by([&] { throw UsageError("weft: " + label(*task.result) + " " + what); });
    const Coroutine<> kept = task.result->handle();
    report({"an unnamed coroutine", task.result, task.owner}, error);
}

bool Core::report_once_for_start(const Task& task, const char* what) noexcept {
    SourceLocation line = task.result->started_at;
    if (line.file == nullptr) line.file = static_cast<const char*>(task.started_from);
    const auto is_same = [&](const auto& made) {
        return made.first == what && made.second.file == line.file && made.second.line == line.line;
    };
    // With no memory to note it, there is none for the report either.
    if (std::ranges::any_of(reported_, is_same) || thrown_by([&] { reported_.emplace_back(what, line); }))
        return false;
    report_fault(task, what);
    return true;
}

// A game may tick the default scheduler after this one, so each coroutine there gets a whole frame's grace.
void Core::report_unticked(const Core& unticked) noexcept {
    constexpr const char* what =
        "is on this thread's default scheduler, which is never ticked, and so it never goes on. Make its "
        "Owner with Owner(scheduler), keep the guard of scheduler.make_current(), or tick "
        "Scheduler::instance().";
    if (unticked.home_thread() != thread->id) return;
    const std::uint64_t seen = std::exchange(unticked_seen_, unticked.last_task_id);
    const std::uint64_t reported = std::exchange(unticked_reported_, seen);
    for (const Task* task = unticked.tasks.last(); task != nullptr && task->id > reported;) {
        const bool is_stuck = task->id <= seen && task->role == Role::Free;
        // on_error may end any of them.
        task = is_stuck && report_once_for_start(*task, what) ? unticked.tasks.last()
                                                              : unticked.tasks.before(*task);
    }
}

void report_unless_abandoned(const Task& waiter, const ErrorOrigin& origin,
                             const std::exception_ptr& error) noexcept {
    try {
        std::rethrow_exception(error);
    } catch (const WaitAbandoned&) {  // An event and its waiter may be destroyed in either order.
    } catch (...) {
        waiter.core->report(origin, error);
    }
}

void Core::report_unread_errors(bool despite_waiters) noexcept {
    List<Result> due;  // Errors that on_error itself causes wait for the next frame.
    due.take_all(unread_errors);
    while (Result* result = due.pop_front()) {
        if (result->waiters != 0 && !despite_waiters) {
            unread_errors.push_back(*result);
        } else {
            report_unread(*Result::of(result->handle()));
        }
    }
}

}  // namespace detail

ErrorSink ErrorSink::current() noexcept { return ErrorSink(detail::current_scheduler_id()); }

void ErrorSink::report(const char* source, const std::exception_ptr& error) const noexcept {
    if (detail::Core* core = detail::core_at_hand(scheduler_)) return core->report({source}, error);
    try {
        if (detail::Inbox::report(scheduler_, source, error)) return;
    } catch (const std::bad_alloc&) {  // Printing it is all that is left.
    }
    detail::print_error({source}, error);
}

}  // namespace weft
