#include "owners/behaviours.hpp"

namespace weft::detail {
namespace {

// The scope keeps the behaviour alive, even if it destroys itself.
template <class Action>
void call(BehaviourState& state, const char* name, Action action) noexcept {
    TaskSet& set = *state.group.set;
    const CallbackScope scope(set, &state.group, *set.thread);
    try {
        action(state.behaviour);
    } catch (...) {
        set.report({"a behaviour's callback ", nullptr, &scope.group(), name}, std::current_exception());
    }
}

}  // namespace

char Behaviours::kind;

void Behaviours::enlist(BehaviourState& state, Callbacks callbacks) {
    auto& rosters = core_of(*state.group.set).extension<Behaviours>().rosters_;
    try {
        for (std::size_t callback = 0; callback != CallbackCount; ++callback) {
            if ((callbacks >> callback & 1U) != 0) rosters[callback].add(state);
        }
    } catch (...) {
        dismiss(state);
        throw;
    }
}

void Behaviours::dismiss(BehaviourState& state) noexcept {
    state.unlink();
    TaskSet* set = state.group.set;
    if (Behaviours* all = set != nullptr ? core_of(*set).find_extension<Behaviours>() : nullptr) {
        for (Roster& roster : all->rosters_) roster.remove(state);
    }
}

void Behaviours::run_callbacks(Phase phase) noexcept {
    if (phase == Phase::FixedUpdate) run(FixedUpdate, "fixed_update", &Behaviour::fixed_update);
    if (phase == Phase::Update) run(Update, "update", &Behaviour::update);
    if (phase == Phase::LateUpdate) run(LateUpdate, "late_update", &Behaviour::late_update);
}

void Behaviours::run(Callback callback, const char* name, void (Behaviour::*function)()) noexcept {
    rosters_[Start].for_each_runnable([this](BehaviourState& state) {
        rosters_[Start].remove(state);
        call(state, "start", [](Behaviour& behaviour) {
            behaviour.start_coroutine(
                {.name = "start"}, [&behaviour] { behaviour.start(); }, SourceLocation{});
        });
    });
    rosters_[callback].for_each_runnable([name, function](BehaviourState& state) {
        if (state.places[Start] != BehaviourState::unlisted) return;
        call(state, name, [function](Behaviour& behaviour) { (behaviour.*function)(); });
    });
}

void Behaviours::shut_down() noexcept {
    while (BehaviourState* state = spawned.pop_front()) state->behaviour.destroy();
}

}  // namespace weft::detail
