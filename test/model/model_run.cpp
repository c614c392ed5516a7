// Runs a program on the reference scheduler. A task's steps are a stack: what comes last is pushed first.

#include "model/reference.hpp"

#include <utility>

namespace weft::model {
namespace {

using Action = std::function<void()>;

void then(Task& task, Action action) { task.steps.push_back({std::move(action)}); }
void finally(Task& task, Action action) { task.steps.push_back({std::move(action), true}); }

bool is_alive(const Handle& handle) { return handle != nullptr && handle->state == State::Running; }
bool has_failed(const Handle& handle) { return handle != nullptr && handle->state == State::Failed; }

// As Coroutine::value().
void read(Task& reader, const Handle& handle) {
    if (has_failed(handle)) {
        handle->unread = false;
        reader.thrown = handle->thrown;
    } else if (handle == nullptr || handle->state != State::Finished) {
        reader.thrown = Valueless;
    }
}

class Run : Reference {
public:
    Trace operator()(const Program& program) {
        for (Group*& owner : owners_) owner = &make_group(nullptr);
        for (const Statement& statement : program.statements) {
            catch_errors(host_, statement.line);
            then(host_, [&] { perform(host_, statement, nullptr); });
            run(host_);
            note_state(statement.line);
        }
        shut_down();
        trace.add_reports(frame, 0);
        return std::move(trace);
    }

private:
    struct Token {
        Handle task{};
        Group* group = nullptr;
    };

    void note(int line, std::string_view what, int value = 0) {
        trace.entries.push_back({frame, line, what, value});
    }

    void note_state(int line) {
        note(line, "coroutines alive:", static_cast<int>(alive().size()));
        for (const Handle& handle : handles_) {
            note(line,
                 is_alive(handle) && handle->paused ? "a paused handle has status" : "a handle has status",
                 static_cast<int>(handle != nullptr ? handle->state : State::Stopped));
        }
        report_dropped_errors();
        trace.add_reports(frame, line);
    }

    // Returns what it has caught.
    int catch_now(Task& task, int line, bool stops_too) {
        if (task.thrown == Nothing || (task.thrown == StopOrBreak && !stops_too)) return Nothing;
        note(line, "catches", task.thrown);
        return std::exchange(task.thrown, Nothing);
    }

    void catch_errors(Task& task, int line, bool stops_too = false) {
        finally(task, [=, this, &task] { catch_now(task, line, stops_too); });
    }

    void push(Task& task, const Block& block, Group* scope) {
        for (auto at = block.rbegin(); at != block.rend(); ++at) {
            then(task, [this, &task, &statement = *at, scope] { perform(task, statement, scope); });
        }
    }

    Handle start_script(Task& starter, Group& group, const Block& block) {
        return start(starter, group, [&](Task& task) { push(task, block, nullptr); });
    }

    // Null if it is not alive.
    Handle target(Task& task, unsigned index) {
        if (index != self) return is_alive(handles_[index]) ? handles_[index] : nullptr;
        if (task.is_coroutine) return handle_of(task);
        task.thrown = Misuse;
        return nullptr;
    }

    Group& owner(unsigned index, Group* scope) {
        return index != nearest_scope ? *owners_[index] : scope != nullptr ? *scope : *owners_[0];
    }

    Wait wait_of(Task& task, const Statement& wait) {
        switch (wait.op) {
            case Op::Frames: return {.kind = Wait::Frames, .left = wait.a + 1.0};
            case Op::Seconds: return {.kind = Wait::GameTime, .left = wait.a * time_unit};
            case Op::Unscaled: return {.kind = Wait::UnscaledTime, .left = wait.a * time_unit};
            case Op::InPhase: return {.kind = Wait::InPhase, .which = wait.a};
            case Op::AwaitEvent: return {.kind = Wait::OnEvent, .which = wait.a};
            case Op::Until: break;
            default: return {.kind = Wait::OnEnd, .awaited = handles_[wait.a]};
        }
        return {.kind = Wait::Poll, .predicate = [this, &task, &wait, asked = 0U](int& thrown) mutable {
                    note(wait.line, "is asked");
                    Task predicate{.group = task.group};
                    push(predicate, wait.body, nullptr);
                    run(predicate);
                    thrown = predicate.thrown;
                    return thrown == Nothing && asked++ == wait.a;
                }};
    }

    void wait_for(Task& task, const Statement& statement) {
        Wait made = wait_of(task, statement);
        if (made.kind == Wait::Frames && made.left == 1) made.kind = Wait::NextFrame;
        then(task, [this, &statement] { note(statement.line, "wakes in phase", static_cast<int>(pass)); });
        wait(task, {made});
    }

    Group& open_scope(Task& task) {
        Group& scope = make_group(task.is_coroutine ? &task : nullptr);
        finally(task, [this, &task, &scope] { close_scope(task, scope); });
        return scope;
    }

    // A race or a when_all under way.
    struct Call {
        std::vector<Wait> waits;
        std::array<Handle, 2> children;
        bool is_race = false;
        bool stopped = false;
        int last = 0;
        int winner = -1;

        [[nodiscard]] int first_with(State state) const {
            for (int index = 0; index != 2; ++index) {
                const Handle& child = children[static_cast<std::size_t>(index)];
                if (child != nullptr && child->state == state) return index;
            }
            return -1;
        }
        void look_for_winner() {
            if (is_race && winner < 0) winner = first_with(State::Finished);
        }
    };

    // Once its scope has closed. A child that has finished wins a race, whatever else has happened.
    void conclude(Task& task, Call& call, int line) {
        call.look_for_winner();
        if (call.winner >= 0) {
            if (task.thrown != Nothing) trace.reports.push_back(std::exchange(task.thrown, Nothing));
            call.last = call.winner;
        } else if (call.stopped) {
            throw_stop(task);
        } else if (const int failed = call.first_with(State::Failed); failed >= 0 && task.thrown == Nothing) {
            const Handle& last = call.children[static_cast<std::size_t>(call.last)];
            read(task, has_failed(last) ? last : call.children[static_cast<std::size_t>(failed)]);
        }
        for (const Handle& child : call.children) {
            if (child != nullptr) child->is_arm = false;
        }
        if (task.thrown == Nothing) note(line, "gives", call.is_race ? call.last : 0);
    }

    void combine(Task& task, const Statement& statement) {
        const std::array arms{&statement.body, &statement.other};
        const auto call = std::make_shared<Call>();
        call->is_race = statement.op == Op::Race;
        for (const Block* arm : arms) {
            call->waits.push_back(is_plain_wait(*arm) ? wait_of(task, arm->front())
                                                      : Wait{.kind = Wait::OnEnd, .is_child = true});
        }
        wait(task, {}, 0);
        if (task.thrown != Nothing) return;

        finally(task, [=, this, &task, &statement] { conclude(task, *call, statement.line); });
        Group& scope = open_scope(task);
        for (std::size_t index = 0; index != arms.size(); ++index) {
            if (is_plain_wait(*arms[index])) continue;
            const Handle child = start_script(task, scope, *arms[index]);
            call->children[index] = call->waits[index].awaited = child;
            child->is_arm = true;
            call->last = static_cast<int>(index);
            if (has_failed(child) || (call->is_race && child->state == State::Finished))
                return call->look_for_winner();
            if (call->is_race && !is_alive(child)) break;
        }
        if (call->first_with(State::Failed) >= 0) return call->look_for_winner();
        finally(task, [call, &task] {
            task.in_combinator = false;
            call->stopped = std::exchange(task.stop_is_noted, false);
            call->last = task.last_ended;
            if (task.thrown == Nothing) call->look_for_winner();
        });
        task.in_combinator = true;
        wait(task, call->waits, call->is_race ? 1 : 2);
    }

    void destroy_object(Task& task, const Statement& statement, Group* scope) {
        note(statement.line, "destroys its object");
        ++task.destructors;
        finally(task, [&task, in_flight = std::exchange(task.thrown, Nothing)] {
            --task.destructors;
            task.thrown = in_flight;
        });
        catch_errors(task, statement.line, true);
        push(task, statement.other, scope);
    }

    void handle(Task& task, const Statement& statement, Group* scope) {
        const int caught = catch_now(task, statement.line, statement.a != CatchErrors);
        if (caught == Nothing) return;
        if (statement.a == CatchAndRethrow) then(task, [&task, caught] { task.thrown = caught; });
        push(task, statement.other, scope);
    }

    void take_lock(Task& task, const Statement& statement) {
        const LockChoice& choice = lock_choices[statement.b];
        const double patience = lock_patience[statement.c];
        Lock& lock = task.group->locks[choice.id];
        finally(task, [this, &task, &lock] { leave_lock(task, lock); });
        push(task, statement.body, nullptr);
        then(task, [&task, &lock] {
            if (lock.holder == nullptr) lock.holder = &task;
            if (lock.holder != &task) task.thrown = TimedOut;
        });
        if (lock.holder == nullptr) return;

        if (choice.replace) {
            lock.queue.push_front(&task);
            stop(*lock.holder, false);
        } else if (patience == 0) {
            task.thrown = Busy;
            return;
        } else {
            lock.queue.push_back(&task);
        }
        std::vector<Wait> waits{{.kind = Wait::OnLock, .lock = &lock}};
        if (patience != 0) waits.push_back({.kind = Wait::GameTime, .left = patience});
        wait(task, waits);
    }

    void start_into_handle(Task& task, const Statement& statement, Group* scope) {
        Handle started;
        if (statement.op == Op::StartLocked) {
            started = start(task, owner(lock_choices[statement.b].owner, scope),
                            [&](Task& child) { take_lock(child, statement); });
        } else {
            Group& group = statement.b == on_current     ? *task.group
                           : statement.b == on_scheduler ? root
                                                         : owner(statement.b, scope);
            started = start_script(task, group, statement.body);
        }
        if (task.thrown == Nothing) handles_[statement.a] = started;
    }

    void count_hold(const Token& token, int change) {
        if (token.task != nullptr) token.task->holds += change;
        if (token.task != nullptr) refresh(*token.task);
        if (token.group != nullptr) token.group->holds += change;
        if (token.group != nullptr) refresh(*token.group);
    }

    void keep(unsigned index, const Token& token) {
        count_hold(token, 1);
        count_hold(std::exchange(tokens_[index], token), -1);
    }

    template <class Paused>
    void set_paused(Paused* what, bool paused) {
        if (what == nullptr) return;
        what->paused_itself = paused;
        refresh(*what);
    }

    void perform(Task& task, const Statement& statement, Group* scope) {
        const unsigned a = statement.a;
        const unsigned b = statement.b;
        note(statement.line, "runs");
        switch (statement.op) {
            case Op::Join:
                catch_errors(task, statement.line);
                then(task, [&task, joined = handles_[a]] { read(task, joined); });
                return wait(task, {wait_of(task, statement)});
            case Op::Race:
            case Op::WhenAll: return combine(task, statement);
            case Op::Guard:
                finally(task, [=, this, &task, &statement] { destroy_object(task, statement, scope); });
                return push(task, statement.body, scope);
            case Op::Shielded:
                ++task.shields;
                finally(task, [&task] {
                    if (--task.shields == 0) task.shields_overridden = false;
                });
                return push(task, statement.body, scope);
            case Op::Scope: return push(task, statement.body, &open_scope(task));
            case Op::Try:
                finally(task, [=, this, &task, &statement] { handle(task, statement, scope); });
                return push(task, statement.body, scope);
            case Op::Start:
            case Op::StartLocked: return start_into_handle(task, statement, scope);
            case Op::Publish:
                if (const Handle own = target(task, self)) handles_[a] = own;
                return;
            case Op::Drop: handles_[a] = nullptr; return;
            case Op::Read: catch_errors(task, statement.line); return read(task, handles_[a]);
            case Op::Stop: {
                const Handle stopped = target(task, a);
                if (stopped != nullptr) stop(*stopped, false);
                if (task.thrown == Nothing) note(statement.line, "gives", stopped != nullptr ? 1 : 0);
                return;
            }
            case Op::Pause:
            case Op::Resume: return set_paused(target(task, a).get(), statement.op == Op::Pause);
            case Op::Hold:
                if (const Handle held = target(task, a); task.thrown == Nothing) keep(b, {held});
                return;
            case Op::Release: return keep(a, {});
            case Op::Throw: task.thrown = ++errors_; return;
            case Op::Break:
                if (target(task, self) == nullptr) return;
                if (!std::exchange(task.saw_stop, true)) task.broke = true;
                task.thrown = StopOrBreak;
                return stop(task, false);
            case Op::StopOwner: return stop_all(&owner(a, scope), false);
            case Op::ReplaceOwner: return stop_all(std::exchange(owners_[a], &make_group(nullptr)), true);
            case Op::SetActive:
                owner(a, scope).active = b == 0;
                if (b != 0) stop_all(&owner(a, scope), false);
                return;
            case Op::PauseOwner:
            case Op::ResumeOwner: return set_paused(&owner(a, scope), statement.op == Op::PauseOwner);
            case Op::HoldOwner: return keep(b, {.group = &owner(a, scope)});
            case Op::ScaleOwner: owner(a, scope).scale = scales[b]; return;
            case Op::SetEvent: return set_event(a);
            case Op::ResetEvent: events[a] = false; return;
            case Op::StopAll: return stop_all(nullptr, false);
            case Op::TimeScale: time_scale = scales[a]; return;
            case Op::Tick:
                if (&task == &host_) return tick(tick_lengths[a]);
                task.thrown = Misuse;
                return;
            default: return wait_for(task, statement);
        }
    }

    Task host_{.group = &root};
    int errors_ = 0;
    std::array<Handle, handle_count> handles_;
    std::array<Group*, owner_count> owners_{};
    std::array<Token, token_count> tokens_;
};

}  // namespace

Trace run_on_model(const Program& program) { return Run()(program); }

}  // namespace weft::model
