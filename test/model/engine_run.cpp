// A frame does the same whether it is run in one call or in parts, and on whichever thread.

#include "model/library_run.hpp"

namespace weft::model {

void LibraryRun::from_another_thread(const std::function<void()>& action) {
    const auto move_both = [this] {
        for (Scheduler* scheduler : schedulers_) scheduler->move_to_this_thread();
    };
    on_another_thread([&] {
        move_both();
        action();
    });
    move_both();
}

// `finish` must run the phase's waiters.
void LibraryRun::run_in_halves(double length, const std::function<void(Phase)>& finish) {
    Scheduler& scheduler = *schedulers_[0];
    const auto run_phase = [&](Phase phase) {
        scheduler.run_callbacks(phase);
        finish(phase);
    };
    scheduler.begin_frame(length);
    while (scheduler.begin_fixed_step()) run_phase(Phase::FixedUpdate);
    for (const Phase phase : {Phase::Update, Phase::LateUpdate, Phase::EndOfFrame}) run_phase(phase);
}

// What the step wakes resumes in the second half of the same phase.
void LibraryRun::step_physics(const Statement& statement) {
    Event contact;
    bool heard = false;
    const Coroutine<> listener = schedulers_[0]->start_coroutine([&] {
        yield_(contact);
        heard = current_phase() == Phase::FixedUpdate;
    });
    most_alive_ = ~std::size_t{0};
    in_physics_ = true;
    attempt(statement.line, [&] { run(statement.body, nullptr); });
    in_physics_ = false;
    contact.set();
    require(!heard, "a coroutine resumed between the halves of a phase");
    schedulers_[0]->run_waiters(Phase::FixedUpdate);
    require(heard || listener.status() == Status::Stopped || has_hooks_,
            "a contact was not heard in its own step");
    listener.stop();
}

// Virtual frames ask predicates, in which a tick is misuse as it is in a real frame's.
void LibraryRun::skip(const Coroutine<>& coroutine) {
    skipped_ = true;
    const Object back(*this, [this, before = std::exchange(ticking_, true)] { ticking_ = before; });
    coroutine.skip();
}

void LibraryRun::tick(const Statement& statement) {
    Scheduler& scheduler = *schedulers_[0];
    const double length = statement.op == Op::Physics ? fixed_step : tick_lengths[statement.a];
    const bool outside = !ticking_ && !in_coroutine() && !elsewhere_ && !ending_;
    // It might be no misuse, and then the frames would be miscounted.
    if (!outside && (uses_other_stacks_ || in_physics_)) return;
    if (!outside) return scheduler.tick(length);

    ++frame_;
    ticking_ = true;
    if (statement.op == Op::Physics) {
        run_in_halves(length, [&](Phase phase) {
            phase == Phase::FixedUpdate ? step_physics(statement) : scheduler.run_waiters(phase);
        });
    } else if (statement.b == InOneCall) {
        scheduler.tick(length);
    } else if (statement.b == FromAnotherThread) {
        from_another_thread([&] { scheduler.tick(length); });
    } else {
        run_in_halves(length, [&](Phase phase) {
            const auto second_half = [&] { scheduler.run_waiters(phase); };
            const bool moves = statement.b == MovingBetweenHalves && phase == Phase::Update;
            moves ? from_another_thread(second_half) : second_half();
        });
    }
    ticking_ = false;
    require(scheduler.frame() == frame_, "a tick was not one frame");
    if (skipped_ || has_hooks_) return;  // They go on after the frame's last pass, and may wake others then.
    for (const Waiter& waiter : waiters_) {
        if (waiter.scheduler != &scheduler) continue;
        require(waiter.coroutine.is_paused() || !waiter.may_go_on(), "a waiter was stranded");
    }
}

}  // namespace weft::model
