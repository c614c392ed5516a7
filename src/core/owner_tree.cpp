#include "core/switching.hpp"

#include <unordered_set>

namespace weft::detail {
namespace {

using Owners = List<OwnerState, InWalk>;

// Makes it active if it and its parent allow that. Returns whether that has changed it.
bool inherit_activity(OwnerState& owner) noexcept {
    const bool allowed = owner.parent == nullptr || owner.parent->active || owner.is_hidden;
    const bool was_active = std::exchange(owner.active, owner.active_itself && allowed);
    if (owner.active) owner.is_taken_down = false;
    return owner.active != was_active;
}

// Lists descendants: the deepest first, and the oldest within a level. `visit` updates one, and returns false
// if nothing changes beneath it. Passing over those keeps the work on a long chain linear.
void list_descendants(OwnerState& top, Owners& all, std::predicate<OwnerState&> auto visit) noexcept {
    Owners level;
    const auto add_children = [&visit](const OwnerState& parent, Owners& to) {
        for (OwnerState& child : parent.children) {
            // An outer call may have listed it, and has then yet to stop it.
            if (!visit(child) && !child.Link<InWalk>::linked()) continue;
            Owners::remove(child);
            to.push_back(child);
        }
    };
    add_children(top, level);
    while (!level.empty()) {
        Owners deeper;
        for (const OwnerState& owner : level) add_children(owner, deeper);
        while (OwnerState* last = level.last()) {
            Owners::remove(*last);
            all.push_front(*last);
        }
        level.take_all(deeper);
    }
}

// Any of them may be destroyed by the unwinding of another, and then leaves the list by itself.
void stop_the_inactive(Owners& owners) noexcept {
    while (OwnerState* owner = owners.pop_front()) {
        ++owner->users;
        if (owner->behaviour != nullptr) tell_of_enabling(*owner->behaviour);
        const bool was_spawned = owner->behaviour != nullptr && owner->behaviour->linked();
        if (std::exchange(owner->ancestor_is_gone, false) && was_spawned)
            owner->behaviour->behaviour->destroy();
        if (!owner->active) stop_all(*owner, Stop::Polite);
        release(*owner);
    }
}

// A scope is beneath its coroutine's owner too. The search goes up from one and down from the other in turns,
// so adding to either end of a long chain is quick.
bool is_beneath(const OwnerState& start, const OwnerState& wanted) {
    if (wanted.children.empty() && wanted.tasks.empty()) return &start == &wanted;
    using Node = const OwnerState*;
    Heap* const heap = heap_of(wanted);
    Vector<Node> above({&start}, heap);
    Vector<Node> below({&wanted}, heap);
    std::unordered_set<Node, std::hash<Node>, std::equal_to<>, Allocator<Node>> forks{Allocator<Node>(heap)};
    const auto pop = [](Vector<Node>& from) -> const OwnerState& {
        const OwnerState& last = *from.back();
        from.pop_back();
        return last;
    };
    // Most trees are shallow and wide, so the way up has a head start.
    constexpr std::size_t head_start = 8;
    for (std::size_t round = 0; !above.empty() && !below.empty(); ++round) {
        const OwnerState& upper = pop(above);
        if (&upper == &wanted) return true;
        if (upper.parent == nullptr || upper.enclosing == nullptr || forks.insert(&upper).second) {
            if (upper.parent != nullptr) above.push_back(upper.parent);
            if (upper.enclosing != nullptr) above.push_back(upper.enclosing->owner);
        }
        if (round < head_start) continue;

        const OwnerState& lower = pop(below);
        if (&lower == &start) return true;
        for (const OwnerState& child : lower.children) below.push_back(&child);
        for (const Task& task : lower.tasks) {
            for (const OwnerState& scope : task.extras().scopes) below.push_back(&scope);
        }
    }
    return false;
}

}  // namespace

Heap* heap_of(const OwnerState& owner) noexcept { return owner.name.get_allocator().source; }

OwnerState& open_owner(Core& core, Task* enclosing) {
    void* room = core.spare_blocks.take(core.heap, sizeof(OwnerState), alignof(OwnerState));
    OwnerState& owner = *::new (room) OwnerState(core, core.heap);
    core.owners.push_back(owner);
    owner.id = ++core.last_owner_id;
    if (enclosing == nullptr) return owner;
    owner.enclosing = enclosing;
    enclosing->edit_extras().scopes.push_back(owner);
    owner.rate = enclosing->owner->rate;
    owner.offset = enclosing->owner->offset;
    owner.paused = enclosing->is(RunState::Paused);
    if (const Skip* skip = skip_of(*enclosing)) owner.skip = {skip->id, enclosing->extras().skip->game_bias};
    return owner;
}

void close_owner(OwnerState& owner) noexcept {
    take_down_descendants(owner);
    if (owner.enclosing != nullptr && owner.enclosing == this_thread().running && in_coroutine()) {
        if (!owner.tasks.empty()) close_scope(owner);
        outwait_loans(*this_thread().running);
    }
    stop_all(owner, Stop::Forced);
    take_down_descendants(owner);  // The unwinding may have brought more.
}

void detach_scope(OwnerState& scope) noexcept {
    List<OwnerState, InScopes>::remove(scope);
    scope.enclosing = nullptr;
    scope.condition = nullptr;
    ++scope.core->owners_epoch;
    for (Task& task : scope.tasks) note_let_go_for_skip(task);
    refresh(scope);
}

void last_users_left(OwnerState& owner) noexcept {
    if (owner.users == 0) {
        WEFT_ASSERT(owner.tasks.empty());
        while (OwnerState* child = owner.children.pop_front()) child->parent = nullptr;
        List<OwnerState, InParent>::remove(owner);
        owner.parent = nullptr;
        List<OwnerState, InScopes>::remove(owner);
        List<OwnerState, InCore>::remove(owner);
        // The last PauseToken comes here again, and may outlive the scheduler.
        if (owner.pause.has_holds()) {
            owner.core = nullptr;
            return;
        }
        Owners::remove(owner);
        Core* core = owner.core;
        owner.~OwnerState();
        core != nullptr ? core->spare_blocks.keep(&owner, sizeof(OwnerState)) : free_block(&owner);
    } else if (std::exchange(owner.awaits_idle, false)) {
        delete_behaviour(*owner.behaviour);
    }
}

// Each scope on the way remembers the answer, or an error that climbs deep scopes would take quadratic time.
const OwnerState& named_owner_of(OwnerState& owner) noexcept {
    const std::uint64_t epoch = owner.core->owners_epoch;
    const auto needs_a_look = [epoch](const OwnerState& at) {
        return at.enclosing != nullptr && at.name.empty() && at.known_owner_epoch != epoch;
    };
    if (owner.is_hidden && owner.parent != nullptr) return *owner.parent;
    OwnerState* top = &owner;
    while (needs_a_look(*top)) top = top->enclosing->owner;
    const OwnerState* found = top->known_owner_epoch == epoch ? top->known_owner : top;
    for (OwnerState* at = &owner; at != top; at = at->enclosing->owner) {
        at->known_owner = found;
        at->known_owner_epoch = epoch;
    }
    return *found;
}

void set_parent(OwnerState& child, OwnerState* parent) {
    if (child.parent == parent) return;
    if (parent != nullptr && is_beneath(*parent, child)) {
        throw UsageError("weft: set_parent() would make an owner its own ancestor.");
    }
    List<OwnerState, InParent>::remove(child);
    child.parent = parent;
    if (parent != nullptr) parent->children.push_back(child);
    for (OwnerState* above = parent; above != nullptr && std::exchange(above->is_taken_down, false);) {
        above = above->parent;
    }
    refresh(child);
    if (child.active != (child.active_itself && (parent == nullptr || parent->active)))
        update_activity(child);
}

void update_activity(OwnerState& top) noexcept {
    inherit_activity(top);
    Owners owners;
    list_descendants(top, owners, inherit_activity);
    Owners::remove(top);
    owners.push_back(top);
    stop_the_inactive(owners);
}

void take_down_descendants(OwnerState& top) noexcept {
    while (!top.children.empty()) {  // Their unwinding may bring more.
        for (OwnerState& child : top.children) child.active_itself = false;
        Owners owners;
        list_descendants(top, owners, [](OwnerState& owner) {
            inherit_activity(owner);
            return !std::exchange(owner.is_taken_down, true);
        });
        for (OwnerState& owner : owners) owner.ancestor_is_gone = true;
        stop_the_inactive(owners);
        for (OwnerState* child = top.children.first(); child != nullptr;) {
            OwnerState& leaving = *std::exchange(child, top.children.after(*child));
            if (leaving.active) continue;
            List<OwnerState, InParent>::remove(leaving);
            leaving.parent = nullptr;
            refresh(leaving);
        }
    }
}

}  // namespace weft::detail
