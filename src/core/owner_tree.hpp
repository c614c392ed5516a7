#pragma once

// The tree that says whose each coroutine is. A coroutine hangs from its owner. An owner hangs from its
// parent or, if it is a scope, from its coroutine.
//
// Pause and time scale are pushed down this tree when they change, so an ordinary resume never looks at it. A
// skip walks down it, and conditions and locals are found by walking up. The manual gives two cases a second
// link: a scope that is given a parent follows the pauses of both, and the child of a call() hangs from the
// called owner but is a part of its caller.

#include "core/task.hpp"

#include <weft/owner.hpp>

#include <map>

namespace weft::detail {

struct BehaviourState;
struct InParent;
struct InWalk;

// The predicate of one run_while(), which decides whether the coroutines in and beneath its scope may run.
struct RunCondition {
    // Once it has given false, or the predicate has thrown, it always gives false.
    inline bool holds() noexcept;

    FunctionRef<bool()> test;
    Escort* escort;
    bool is_nested;  // The caller of its run_while() is under another.
    OwnerState* scope = nullptr;
    std::exception_ptr error{};
    std::uint64_t newest_stopped = 0;  // Later ids were started by the unwinding, after it turned false.
    bool has_stopped_scope = false;

    // For ask_conditions().
    RunCondition* inner = nullptr;
    const Task* linked_for = nullptr;
    std::uint64_t true_in_round = 0;
};

// std::pair asks whether `{}` makes its key. For a String, clang with libstdc++ 16 answers with an error.
struct NameKey : String {
    NameKey(std::string_view text, Allocator<char> allocator) : String(text, allocator) {}
};
template <class T>
using ByName = std::map<NameKey, T, std::less<>, Allocator<std::pair<const NameKey, T>>>;

// A lock of Owner::start_locked(). It exists while any coroutine holds it or waits for it.
struct NamedLock {
    ByName<NamedLock>* locks = nullptr;  // its owner's
    Permits permit{1, "a named lock", Permits::Of::Lock};
    std::size_t tickets = 0;
};

// What an owner knows by name. Most never need it.
struct OwnerNames : OnHeap {
    explicit OwnerNames(Heap* heap) : scripts(heap), locks(heap), ids(heap) {}

    ByName<NamedScript::Shared> scripts;
    ByName<NamedLock> locks;

    // Its coroutines' ids, some of them stale. This catches up when one is stopped by name.
    ByName<Vector<std::uint64_t>> ids;
    std::size_t id_count = 0;
    std::uint64_t newest_id = 0;
};

// Whether this owner, or one above it, was paused or given a time scale of 0 by code outside a skip.
struct Standstill {
    std::uint32_t round = 0;  // in which this was found out
    bool from_outside = false;
};

struct OwnerSkipNotes {
    std::uint64_t skip = 0;
    double game_bias = 0;  // for a coroutine that is started on the owner during that skip
    Standstill pause{};
    Standstill zero_scale{};
};

// What lies behind an Owner, or a scope. A scheduler has one more, the root, for the coroutines that have no
// owner.
struct OwnerState : Link<InScopes>, Link<InParent>, Link<InCore>, Link<InWalk> {
    OwnerState(Core& scheduler, Heap* heap) noexcept : core(&scheduler), name(heap) {}

    OwnerNames& names() {
        if (names_ == nullptr) names_.reset(new (heap_of(*this)) OwnerNames(heap_of(*this)));
        return *names_;
    }

    Core* core;  // null once the scheduler is gone
    List<Task, InOwner> tasks;
    std::size_t task_count = 0;
    std::uint32_t users = 1;        // its Owner, and each coroutine and callback in it
    std::uint32_t stopping = 0;     // While it is not 0, a start runs nothing.
    bool active = true;             // counting those above it
    bool paused = false;            // the same
    bool forced = false;            // Its Owner is gone, so every stop is forced.
    bool abandoned = false;         // Its Owner is on the stack of a coroutine that was given up.
    bool awaits_idle = false;       // Its behaviour is deleted when the last coroutine or callback has left.
    bool is_hidden = false;         // It is weft's own child of its parent, and is not deactivated with it.
    bool destroyed = false;         // It can never be active again.
    bool ancestor_is_gone = false;  // and its behaviour has yet to hear of that
    bool is_taken_down = false;     // take_down_descendants() has handled it and all beneath it.

    // Its own settings.
    bool active_itself = true;
    PauseState pause;
    double scale = 1;
    SetBy scaled_by{};
    RunCondition* condition = nullptr;

    // With the scales of those above it, game time here reads offset + now * rate.
    double rate = 1;
    double offset = 0;

    OwnerState* parent = nullptr;
    Task* enclosing = nullptr;  // the coroutine whose scope it is
    List<OwnerState, InParent> children;
    OwnerState* next_to_visit = nullptr;  // while a change is pushed down
    bool is_to_be_visited = false;

    std::uint64_t id = 0;
    String name;
    BehaviourState* behaviour = nullptr;
    const OwnerState* known_owner = nullptr;  // See named_owner_of().
    std::uint64_t known_owner_epoch = 0;
    OwnerSkipNotes skip;

private:
    std::unique_ptr<OwnerNames> names_;
};

// The owner whose time scale this one follows, or null.
inline OwnerState* owner_above(const OwnerState& owner) noexcept {
    return owner.parent != nullptr || owner.enclosing == nullptr ? owner.parent : owner.enclosing->owner;
}

// The coroutine that this one is a part of: that waits for it in call(), or has it in a scope.
inline Task* outer_task(const Task& task) noexcept {
    return task.extras().caller != nullptr ? task.extras().caller : task.owner->enclosing;
}

// The owner that reports and diagnostics give: itself, or the nearest above it that is no unnamed scope.
const OwnerState& named_owner_of(OwnerState& owner) noexcept;

// Makes an owner: a scope of `enclosing`, if that is not null. The caller is its one user.
OwnerState& open_owner(Core& core, Task* enclosing);
// For an Owner's destructor: stops everything from here down.
void close_owner(OwnerState& owner) noexcept;
// Makes a scope an ordinary owner.
void detach_scope(OwnerState& scope) noexcept;

void last_users_left(OwnerState& owner) noexcept;
inline void release(OwnerState& owner) noexcept {
    WEFT_ASSERT(owner.users != 0);
    if (--owner.users == 0 || (owner.users == 1 && owner.awaits_idle)) last_users_left(owner);
}

// For the rest, the caller holds each owner alive.

// Throws UsageError for a cycle. A null parent clears it.
void set_parent(OwnerState& child, OwnerState* parent);
// After a change of active_itself or of parent. What is now inactive is stopped, deepest first.
void update_activity(OwnerState& top) noexcept;
// For an owner that is being destroyed: deactivates its descendants, destroys the spawned, and lets all go.
void take_down_descendants(OwnerState& top) noexcept;

// After a change of its own pause, time scale or links: brings everything from here down into line.
void refresh(OwnerState& owner) noexcept;
void refresh(Task& task) noexcept;

// Asks the conditions that a Guarded coroutine is under, outermost first, until one has it stopped. Calls
// with no script run between them share the number `round`, and ask each condition that holds only once.
void ask_conditions(Task& next, std::uint64_t round) noexcept;
// The same for the running coroutine, which has just been resumed.
void ask_own_conditions(Task& self) noexcept;

}  // namespace weft::detail
