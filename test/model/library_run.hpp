#pragma once

// Runs a program on weft, and checks the rules that need no model.

#include "model/trace.hpp"

#include <weft/weft.hpp>

#include <list>
#include <map>

namespace weft::model {

struct ScriptError : std::runtime_error {
    explicit ScriptError(int given) : std::runtime_error("thrown by a script"), number(given) {}
    int number;
};

// Any wait, as one type, so that races need few instantiations.
struct AnyWait {
    std::function<bool()> ready;
    std::function<void(Waker)> park;
    std::function<void()> withdraw;
};

constexpr std::array phases{Phase::FixedUpdate, Phase::Update, Phase::LateUpdate, Phase::EndOfFrame};
constexpr std::size_t stack_size = std::size_t{512} * 1024;

class LibraryRun {
public:
    LibraryRun();
    // Runs one statement of a program's top level, and gives the trace so far.
    const Trace& play(const Statement& statement);
    // It must be called, once.
    Trace finish();

private:
    class Actor;
    class Turn;
    struct Lifetimes;
    class Watcher;
    struct Hooks;

    struct Fate {
        bool caught = false;
        int reports = 0;
    };
    struct Waiter {
        Coroutine<> coroutine;
        const Scheduler* scheduler;
        std::function<bool()> may_go_on;
    };

    template <class F>
    struct Object {
        Object(LibraryRun& given, F action) : run(given), on_destruction(action) { ++run.objects_; }
        Object(const Object& other) : Object(other.run, other.on_destruction) {}
        ~Object() {
            if (std::uncaught_exceptions() != 0) {  // Unwinding is a shield by itself.
                on_destruction();
            } else {
                const Shield shield;
                on_destruction();
            }
            --run.objects_;
        }

        LibraryRun& run;
        F on_destruction;
    };

    void require(bool holds, const char* otherwise) {
        if (!holds) trace_.broken_rules.append(otherwise).append("\n");
    }

    void note(int line, std::string_view what, int value = 0) {
        trace_.entries.push_back({frame_, line, what, value});
    }

    template <class Caught = std::exception, class F>
    void attempt(int line, F action) {
        try {
            action();
        } catch (const Caught&) {
            note_caught(line);
        }
    }

    auto script(const Block& block) {
        return [this, &block, captured = Object(*this, [] {})] { enter(block); };
    }

    Coroutine<> target(unsigned index) { return index == self ? this_coroutine() : handles_[index]; }
    Owner& owner(unsigned index, Owner* scope) {
        return index != nearest_scope ? *owners_[index] : scope != nullptr ? *scope : *owners_[0];
    }

    template <class Use>
    void with_wait(const Statement& wait, Use use) {
        unsigned asked = 0;
        switch (wait.op) {
            case Op::Frames: return use(wait.a + 1);
            case Op::Seconds: return use(wait.a * time_unit);
            case Op::Unscaled: return use(WaitForSeconds<UnscaledTime>(wait.a * time_unit));
            case Op::InPhase: return use(WaitForPhase(phases[wait.a]));
            case Op::AwaitEvent: return use(events_[wait.a]);
            case Op::Await: return use(target(wait.a));
            default:
                return use(WaitUntil<>([&] {
                    note(wait.line, "is asked");
                    run(wait.body, nullptr);
                    return asked++ == wait.a;
                }));
        }
    }

    template <class Use>
    void with_arm(const Block& arm, Use use) {
        if (!is_plain_wait(arm)) return use(script(arm));
        const std::function<void(AnyWait)> use_wait = use;
        with_wait(arm[0], [&](auto&& thing) {
            auto&& wait = to_wait(thing);
            use_wait({[&] { return wait.ready(); }, [&](Waker waker) { wait.park(waker); },
                      [&] { wait.withdraw(); }});
        });
    }

    // library_run.cpp: what the reference model also runs.
    void note_state(int line);
    static int identify(const std::exception_ptr& error);
    void on_error(const ErrorReport& report);
    void note_caught(int line);
    void enter(const Block& block);
    void wait_for(const Statement& wait);
    void combine(const Statement& statement);
    void guard(const Statement& statement, Owner* scope);
    void try_block(const Statement& statement, Owner* scope);
    Coroutine<> start(const Statement& statement, Owner* scope);
    void run(const Block& block, Owner* scope) {
        for (const Statement& statement : block) run(statement, scope);
    }
    void run(const Statement& statement, Owner* scope);

    // engine_run.cpp: the ways in which an engine runs a frame.
    void tick(const Statement& statement);
    void run_in_halves(double length, const std::function<void(Phase)>& finish);
    void from_another_thread(const std::function<void()>& action);
    void step_physics(const Statement& statement);
    void skip(const Coroutine<>& coroutine);

    // synchronisation_run.cpp: locks, channels, generators and a second scheduler.
    void run_synchronisation(const Statement& statement, Owner* scope);
    void lock(const Statement& statement, Owner* scope);
    void send(unsigned channel);
    void try_receive(unsigned channel);
    void receive(const Statement& statement);
    std::optional<int> take(unsigned channel);
    void deliver(const std::optional<int>& item);
    void check_at_end();

    // lifetime_run.cpp: behaviours, owner trees, calls and signals.
    void run_lifetimes(const Statement& statement, Owner* scope);
    Lifetimes& lifetimes();
    void replace_owner(unsigned index);
    void tween(const Statement& statement);
    void check_owners();
    void check_conditions();
    void forget_conditions();

    // hooks_run.cpp: observers and locals' destructors that act.
    void observe(const Statement& statement);
    void add_local(const Statement& statement);
    void act_in_hook(const Statement& statement);

    // defaults_run.cpp: what is safe however a script writes it.
    void run_defaults(const Statement& statement, Owner* scope);
    void emit();
    int hear_in_arms();
    void hear_all(unsigned way);
    void spin();
    void lock_fleeting(const Statement& statement, Owner* scope);
    void await_promise(bool with_limit);

    // A lock or a semaphore, as its users see it.
    struct Queue {
        struct Place {
            bool wants_only_this;
            std::size_t may_be_passed;  // by so many more later arrivals
        };

        int permits = 1;
        std::list<Place> places;  // oldest first
    };
    enum class Item : std::uint8_t { Unsent, Sent, Taken, Delivered };

    Trace trace_;
    std::uint64_t frame_ = 0;
    std::array<Scheduler*, 2> schedulers_{};
    bool ticking_ = false;
    bool in_physics_ = false;
    bool elsewhere_ = false;  // in a tick of the other scheduler
    bool ending_ = false;
    bool skipped_ = false;
    bool uses_other_stacks_ = false;
    bool has_hooks_ = false;
    bool has_spun_ = false;
    int objects_ = 0;
    int pauses_ = 0;
    std::vector<Fate> errors_;
    std::list<Waiter> waiters_;
    std::vector<std::uintptr_t> stacks_;
    std::size_t most_alive_ = 0;
    std::array<Queue, 3> queues_{{{}, {}, {.permits = 2, .places = {}}}};
    std::vector<Item> items_;
    std::array<std::list<Coroutine<>>, 2> senders_;
    int receivers_ = 0;

    // These outlive the schedulers.
    std::array<Mutex, 2> mutexes_;
    Semaphore semaphore_{2};
    std::array<Channel<int>, 2> channels_{Channel<int>(0), Channel<int>(2)};
    std::array<Coroutine<>, handle_count> handles_;
    std::array<std::unique_ptr<Owner>, owner_count> owners_;
    std::array<Event, event_count> events_;
    std::array<PauseToken, token_count> tokens_;
    std::shared_ptr<Lifetimes> lifetimes_;
    std::shared_ptr<Hooks> hooks_;
    Signal<int> signal_;
    std::array<Signal<int>, 2> pair_;
    int emitted_ = 0;
    std::unique_ptr<std::optional<Mutex>> fleeting_ = std::make_unique<std::optional<Mutex>>(std::in_place);
    std::shared_ptr<int> fleeting_holders_ = std::make_shared<int>();  // of the one that is there now
};

}  // namespace weft::model
