// Waits, races and when_all on the reference scheduler.

#include "model/model_run.hpp"

namespace weft::model {

Wait Run::wait_of(Task& task, const Statement& wait) {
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

void Run::wait_for(Task& task, const Statement& statement) {
    Wait made = wait_of(task, statement);
    if (made.kind == Wait::Frames && made.left == 1) made.kind = Wait::NextFrame;
    then(task, [this, &statement] { note(statement.line, "wakes in phase", static_cast<int>(pass)); });
    wait(task, {made});
}

Group& Run::open_scope(Task& task) {
    Group& scope = make_group(task.is_coroutine ? &task : nullptr);
    finally(task, [this, &task, &scope] { close_scope(task, scope); });
    return scope;
}

void Run::conclude(Task& task, Call& call, int line) {
    call.look_for_winner();
    if (call.winner >= 0) {
        if (task.thrown != Nothing) trace.reports.push_back(std::exchange(task.thrown, Nothing));
        call.last = call.winner;
    } else if (call.stopped) {
        throw_stop(task);
    } else if (const int failed = call.first_with(State::Failed); failed >= 0 && task.thrown == Nothing) {
        const Handle& last = call.children[static_cast<std::size_t>(std::max(call.last, 0))];
        read(task, has_failed(last) ? last : call.children[static_cast<std::size_t>(failed)]);
    }
    for (const Handle& child : call.children) {
        if (child != nullptr) child->is_arm = false;
    }
    if (task.thrown == Nothing) note(line, "gives", !call.is_race ? 0 : call.last < 0 ? 1 : call.last);
}

// Each free start is at one line of the runner, so this is reported once in a program.
void Run::report_left_behind(const Call& call, const Group& scope) {
    const auto is_left = [](const Task* task) {
        return !task->is_arm && !task->stopping && task->starter != nullptr &&
               task->starter->state != State::Running;
    };
    if (call.first_with(State::Failed) < 0 && std::ranges::any_of(alive(&scope), is_left) &&
        !std::exchange(has_left_one_, true))
        trace.reports.push_back(Misuse);
}

void Run::combine(Task& task, const Statement& statement) {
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
        task.starts_an_arm = true;
        const Handle child = start_script(task, scope, *arms[index]);
        call->children[index] = call->waits[index].awaited = child;
        child->is_arm = true;
        call->last = static_cast<int>(index);
        if (has_failed(child) || (call->is_race && child->state == State::Finished)) {
            call->look_for_winner();
            return report_left_behind(*call, scope);
        }
        if (call->is_race && !is_alive(child)) break;
    }
    if (call->first_with(State::Failed) >= 0) return call->look_for_winner();
    finally(task, [this, call, &task, &scope] {
        task.in_combinator = false;
        call->stopped = std::exchange(task.stop_is_noted, false);
        call->last = task.last_ended;
        if (task.thrown != Nothing) return;
        call->look_for_winner();
        if (!call->stopped && call->last >= 0) report_left_behind(*call, scope);
        if (call->is_race || call->stopped || !task.forced || call->first_with(State::Failed) >= 0) return;
        for (const Handle& child : call->children) {
            if (!is_alive(child)) continue;
            ++child->shields;
            stop(*child, true);
        }
    });
    task.in_combinator = true;
    wait(task, call->waits, call->is_race ? 1 : 2);
}

}  // namespace weft::model
