#include "model/library_run.hpp"

namespace weft::model {

LibraryRun::LibraryRun() {
    const auto report_to_run = [this](const ErrorReport& report) { on_error(report); };
    schedulers_ = {new Scheduler({.fixed_delta_time = fixed_step,
                                  .max_delta_time = longest_step,
                                  .stack_size = stack_size,
                                  .on_error = report_to_run}),
                   new Scheduler({.stack_size = stack_size, .on_error = report_to_run})};
    for (auto& owner : owners_) owner = std::make_unique<Owner>(*schedulers_[0]);
}

const Trace& LibraryRun::play(const Statement& statement) {
    const CurrentGuard current = schedulers_[0]->make_current();
    attempt(statement.line, [&] { run(statement, nullptr); });
    note_state(statement.line);
    check_owners();
    return trace_;
}

Trace LibraryRun::finish() {
    ending_ = true;
    delete schedulers_[1];
    delete schedulers_[0];
    trace_.add_reports(frame_, 0);
    check_at_end();
    require(objects_ == 0, "an object was not destroyed exactly once");
    require(uses_other_stacks_ || stacks_.size() <= most_alive_, "a stack was not given back");
    for (const Fate& fate : errors_) {
        require(fate.caught || fate.reports != 0, "an error was lost");
        require(fate.reports <= 1, "an error was reported twice");
    }
    return std::move(trace_);
}

void LibraryRun::note_state(int line) {
    note(line, "coroutines alive:", static_cast<int>(Scheduler::current().coroutine_count()));
    for (const Coroutine<>& handle : handles_) {
        note(line, handle.is_paused() ? "a paused handle has status" : "a handle has status",
             static_cast<int>(handle.status()));
    }
    trace_.add_reports(frame_, line);
}

int LibraryRun::identify(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const ScriptError& thrown) {
        return thrown.number;
    } catch (const UsageError&) {
        return Misuse;
    } catch (const NoValue&) {
        return Valueless;
    } catch (const LockBusy&) {
        return Busy;
    } catch (const LockTimeout&) {
        return TimedOut;
    } catch (const StopSignal&) {
        return StopOrBreak;
    }
}

void LibraryRun::on_error(const ErrorReport& report) {
    // No program has an endless loop, so each would end if it were played.
    require(report.message.find("seems endless") == std::string::npos, "a skip gave up on a script");
    const int error = trace_.reports.emplace_back(identify(report.error));
    if (error > 0) ++errors_[static_cast<std::size_t>(error - 1)].reports;
}

void LibraryRun::note_caught(int line) {
    const int error = identify(std::current_exception());
    if (error > 0) errors_[static_cast<std::size_t>(error - 1)].caught = true;
    note(line, "catches", error);
}

// Free stacks are used again before new ones are, so there are never more than were once in use together.
void LibraryRun::enter(const Block& block) {
    const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    const auto is_here = [here](std::uintptr_t known) {
        return std::max(known, here) - std::min(known, here) < stack_size / 2;
    };
    if (std::ranges::none_of(stacks_, is_here)) stacks_.push_back(here);
    most_alive_ = std::max(most_alive_, Scheduler::current().coroutine_count());
    run(block, nullptr);
}

void LibraryRun::wait_for(const Statement& wait) {
    with_wait(wait, [&]<class Thing>(Thing&& thing) {
        const auto waiter =
            waiters_.insert(waiters_.end(), {this_coroutine(), &Scheduler::current(), [&] {
                                                 if constexpr (std::same_as<Thing, Event&>)
                                                     return thing.is_set();
                                                 if constexpr (std::same_as<Thing, Coroutine<>>)
                                                     return thing.is_done();
                                                 return false;
                                             }});
        const Object forget(*this, [&] { waiters_.erase(waiter); });
        yield_(thing);
        if (wait.op < Op::Until)
            check_conditions();  // The others may be ready at once, or change the condition.
    });
    note(wait.line, "wakes in phase",
         static_cast<int>(std::ranges::find(phases, current_phase()) - phases.begin()));
}

void LibraryRun::combine(const Statement& statement) {
    std::size_t winner = 0;
    with_arm(statement.body, [&](auto first) {
        with_arm(statement.other, [&](auto second) {
            if (statement.op == Op::WhenAll) return when_all(first, second);
            winner = race(first, second);
        });
    });
    note(statement.line, "gives", static_cast<int>(winner));
}

void LibraryRun::guard(const Statement& statement, Owner* scope) {
    const Object object(*this, [&] {
        note(statement.line, "destroys its object");
        forget_conditions();
        attempt<StopSignal>(statement.line,
                            [&] { attempt(statement.line, [&] { run(statement.other, scope); }); });
    });
    run(statement.body, scope);
}

void LibraryRun::try_block(const Statement& statement, Owner* scope) {
    try {
        run(statement.body, scope);
    } catch (...) {
        if (statement.a == CatchErrors && identify(std::current_exception()) == StopOrBreak) throw;
        note_caught(statement.line);
        forget_conditions();
        run(statement.other, scope);
        if (statement.a == CatchAndRethrow) throw;
    }
}

Coroutine<> LibraryRun::start(const Statement& statement, Owner* scope) {
    most_alive_ = std::max(most_alive_, Scheduler::current().coroutine_count() + 1);
    const auto function = script(statement.body);
    if (statement.op == Op::StartLocked) {
        const LockChoice& lock = lock_choices[statement.b];
        return owner(lock.owner, scope)
            .start_locked({lock.id, lock_patience[statement.c], lock.replace}, function);
    }
    if (statement.b == on_current) return start_coroutine(function);
    if (statement.b == on_scheduler) return Scheduler::current().start_coroutine(function);
    return owner(statement.b, scope).start_coroutine(function);
}

void LibraryRun::run(const Statement& statement, Owner* scope) {
    const unsigned a = statement.a;
    const unsigned b = statement.b;
    note(statement.line, "runs");
    switch (statement.op) {
        case Op::Join: return attempt(statement.line, [&] { handles_[a].join(); });
        case Op::Race:
        case Op::WhenAll: return combine(statement);
        case Op::Guard: return guard(statement, scope);
        case Op::Shielded: {
            const Shield shield;
            forget_conditions();
            return run(statement.body, scope);
        }
        case Op::Scope: {
            if (a == 0) {
                Owner inner;
                return run(statement.body, &inner);
            }
            MovableOwner movable;
            return run(statement.body, &movable);
        }
        case Op::Try: return try_block(statement, scope);
        case Op::Start:
        case Op::StartLocked: handles_[a] = start(statement, scope); return;
        case Op::Publish: handles_[a] = this_coroutine(); return;
        case Op::Drop: handles_[a] = {}; return;
        case Op::Read: return attempt(statement.line, [&] { handles_[a].value(); });
        case Op::Stop:
            return note(statement.line, "gives",
                        (a == self ? this_coroutine().stop() : handles_[a].stop()) ? 1 : 0);
        case Op::Pause: ++pauses_; return target(a).pause();
        case Op::Resume: return target(a).resume();
        case Op::Hold:
            ++pauses_;
            tokens_[b] = target(a).hold();
            return;
        case Op::Release: tokens_[a] = {}; return;
        case Op::Throw: errors_.emplace_back(); throw ScriptError(static_cast<int>(errors_.size()));
        case Op::Break: yield_break();
        case Op::StopOwner: return owner(a, scope).stop_all_coroutines();
        case Op::ReplaceOwner: return replace_owner(a);
        case Op::SetActive: return owner(a, scope).set_active(b == 0);
        case Op::PauseOwner: ++pauses_; return owner(a, scope).pause();
        case Op::ResumeOwner: return owner(a, scope).resume();
        case Op::HoldOwner:
            ++pauses_;
            tokens_[b] = owner(a, scope).hold();
            return;
        case Op::ScaleOwner: return owner(a, scope).set_time_scale(scales[b]);
        case Op::SetEvent: return events_[a].set();
        case Op::ResetEvent: return events_[a].reset();
        case Op::StopAll: return Scheduler::current().stop_all_coroutines();
        case Op::TimeScale: return Scheduler::current().set_time_scale(scales[a]);
        case Op::Tick:
        case Op::Physics: return tick(statement);
        case Op::Skip: return skip(target(a));
        default:
            return statement.op <= Op::Await ? wait_for(statement) : run_synchronisation(statement, scope);
    }
}

Trace run_on_library(const Program& program) {
    LibraryRun run;
    for (const Statement& statement : program.statements) run.play(statement);
    return run.finish();
}

}  // namespace weft::model
