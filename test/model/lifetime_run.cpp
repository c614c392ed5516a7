// Nothing runs on an object that is gone, inactive or paused, nor under a condition that is false.

#include "model/library_run.hpp"

#include <cmath>

namespace weft::model {

struct LibraryRun::Lifetimes {
    std::array<BehaviourPtr<Actor>, behaviour_count> owned;
    std::array<BehaviourRef<Actor>, behaviour_count> actors;
    std::map<std::uint64_t, std::uint64_t> parents;    // by the owners' ids
    CoroutineLocal<std::vector<unsigned>> conditions;  // the events that must not be set while it runs
};

class LibraryRun::Actor : public Behaviour {
public:
    Actor(LibraryRun& run, const Block& script) : run_(run), script_(script), counted_(run, [] {}) {}

    void start() override { run_.enter(script_); }
    void update() override {
        run_.require(ref_to(*this) && is_active() && !is_paused(), "a callback ran that should not have");
    }

private:
    LibraryRun& run_;
    const Block& script_;
    Object<void (*)()> counted_;
};

LibraryRun::Lifetimes& LibraryRun::lifetimes() {
    if (lifetimes_ == nullptr) lifetimes_ = std::make_shared<Lifetimes>();
    return *lifetimes_;
}

void LibraryRun::replace_owner(unsigned index) { owners_[index] = std::make_unique<Owner>(); }

void LibraryRun::check_owners() {
    if (lifetimes_ == nullptr) return;
    const std::vector<OwnerInfo> all = schedulers_[0]->owners();
    for (const OwnerInfo& owner : all) {
        const auto parent = std::ranges::find(all, owner.parent_id, &OwnerInfo::id);
        if (parent == all.end() || lifetimes_->parents[owner.id] != parent->id) continue;
        require(parent->active || !owner.active, "an owner is active under an inactive parent");
        require(!parent->paused || owner.paused, "an owner runs under a paused parent");
    }
}

// After a resume. A coroutine that is stopping may go on inside a Shield or a destructor.
void LibraryRun::check_conditions() {
    const std::vector<unsigned>* conditions = lifetimes_ != nullptr ? lifetimes_->conditions.find() : nullptr;
    if (has_hooks_ || conditions == nullptr || Scheduler::current().describe(this_coroutine().id()).stopping)
        return;
    for (const unsigned event : *conditions)
        require(!events_[event].is_set(), "a script ran under a false condition");
}

// For code that may run on after a stop. What it starts then belongs to the unwinding.
void LibraryRun::forget_conditions() {
    if (auto* conditions = lifetimes_ != nullptr ? lifetimes_->conditions.find() : nullptr)
        conditions->clear();
}

// Each value is the share of the time that has passed for this coroutine, and the last is the target itself.
void LibraryRun::tween(const Statement& statement) {
    const double length = statement.a * time_unit;
    double start = 0;
    std::optional<double> last;
    const auto setter = [&](double value) {
        // The first value shows the time that it took over from a tween that had just ended.
        if (!last) start -= value * length;
        const double passed = length == 0 ? 1 : (own_time(ClockId::Game) - start) / length;
        require(std::abs(value - std::min(passed, 1.0)) < 1e-4 || waits_are_cut_short(),
                "a tween was off its curve");
        require(last != 1 && value >= last.value_or(0), "a tween went back, or past its end");
        const bool is_first = !std::exchange(last, value);
        if (is_first || value == 1) run(statement.body, nullptr);
    };
    // The limit ends it under a time scale that stays at 0, as a pause menu would.
    static_cast<void>(with_timeout<UnscaledTime>(1, [&] {
        start = own_time(ClockId::Game);
        tween_with(setter, 0.0, 1.0, length);
        require(last == 1, "a tween ended short of its target");
    }));
}

void LibraryRun::run_lifetimes(const Statement& statement, Owner* scope) {
    if (ending_) return;
    if (statement.op > Op::Physics) return run_defaults(statement, scope);
    Lifetimes& world = lifetimes();
    const unsigned a = statement.a;
    const auto node = [&](unsigned index) -> Owner* {
        return index < behaviour_count ? world.actors[index].get() : owners_[index - behaviour_count].get();
    };
    most_alive_ = ~std::size_t{0};
    switch (statement.op) {
        case Op::Create: {
            BehaviourPtr<Actor> made = schedulers_[0]->create<Actor>(*this, statement.body);
            world.actors[a] = made;
            world.owned[a] = std::move(made);
            return;
        }
        case Op::Spawn: world.actors[a] = schedulers_[0]->spawn<Actor>(*this, statement.body); return;
        case Op::Destroy:
            if (const BehaviourRef<Actor> actor = world.actors[a]) {
                actor->destroy();
                require(!actor, "a reference outlived its behaviour");
            }
            return;
        case Op::DestroyAfter:
            if (world.actors[a]) world.actors[a]->destroy_after(statement.b * time_unit);
            return;
        case Op::SetParent: {
            Owner* child = node(a);
            Owner* parent = node(statement.b);
            if (child == nullptr || parent == nullptr) return;
            const std::pair ids(child->id(), parent->id());
            ++pauses_;
            child->set_parent(*parent);
            world.parents[ids.first] = ids.second;
            return;
        }
        case Op::TryYield:
            if (try_yield(a + 1)) return check_conditions();
            return require(Scheduler::current().describe(this_coroutine().id()).stopping,
                           "try_yield gave false for no stop");
        case Op::StartDeferred: {
            const std::size_t before = trace_.entries.size();
            Coroutine<> started =
                owner(nearest_scope, scope).start_coroutine({.deferred = true}, script(statement.body));
            require(trace_.entries.size() == before || has_hooks_, "a deferred start ran at once");
            handles_[a] = std::move(started);
            return;
        }
        case Op::Call:
            if (Owner* callee = node(a)) {
                const auto receiver = [&] {
                    enter(statement.body);
                    return take(0);
                };
                deliver(callee->call(receiver).value_or(std::nullopt));
            }
            return;
        case Op::RunWhile:
            run_while([&] { return !events_[a].is_set(); },
                      [&] {
                          world.conditions.get().push_back(a);
                          enter(statement.body);
                      });
            return;
        case Op::Tween: return tween(statement);
        case Op::Emit: return emit();
        case Op::Listen: {
            Subscription<int> heard = signal_.subscribe(2);
            const int first = emitted_;
            for (int count = 1; count <= static_cast<int>(a) + 1; ++count) {
                const std::optional<int> value = heard.receive();
                if (!value) return;
                require(*value == first + count + static_cast<int>(heard.dropped()),
                        "a subscription missed a value");
            }
            return;
        }
        default: {
            ++receivers_;
            const auto got = first_of(channels_[0], channels_[1], script(statement.body));
            if (got.index() != 2) deliver(got.index() == 0 ? std::get<0>(got) : std::get<1>(got));
        }
    }
}

}  // namespace weft::model
