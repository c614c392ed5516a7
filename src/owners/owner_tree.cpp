#include "owners/owner_group.hpp"
#include "scheduling/run/stopping.hpp"
#include "scheduling/wait/retiming.hpp"

#include <unordered_set>

namespace weft::detail {
namespace {

using Groups = List<OwnerGroup, InTakeDown>;

void inherit_activity(OwnerGroup& group) noexcept {
    const bool allowed = group.parent == nullptr || group.parent->active || group.is_hidden;
    group.active = group.active_itself && allowed;
}

// Brings the descendants' activity into line, and lists them: the deepest first, and the oldest within a
// level.
void list_descendants(OwnerGroup& top, Groups& all) noexcept {
    Groups level;
    const auto add_children = [](const Group& parent, Groups& to) {
        for (Group& child : parent.children) {
            inherit_activity(as_owner(child));
            Groups::remove(as_owner(child));  // An outer call may have listed it.
            to.push_back(as_owner(child));
        }
    };
    add_children(top, level);
    while (!level.empty()) {
        Groups deeper;
        for (const OwnerGroup& group : level) add_children(group, deeper);
        while (OwnerGroup* last = level.last()) {
            Groups::remove(*last);
            all.push_front(*last);
        }
        level.take_all(deeper);
    }
}

// Any of them may be destroyed by the unwinding of another, and then leaves the list by itself.
void stop_the_inactive(Groups& groups) noexcept {
    while (OwnerGroup* group = groups.pop_front()) {
        ++group->users;
        if (std::exchange(group->ancestor_is_gone, false) && group->object != nullptr) {
            group->object->ancestor_destroyed();
        }
        if (!group->active) stop_group(*group, Stop::Polite);
        release(*group);
    }
}

// A scope is beneath its coroutine's owner too.
bool is_beneath(const Group& start, const Group& wanted) {
    if (wanted.children.empty() && wanted.tasks.empty()) return &start == &wanted;
    std::vector<const Group*> pending{&start};
    std::unordered_set<const Group*> forks;
    while (!pending.empty()) {
        const Group* at = pending.back();
        pending.pop_back();
        if (at == &wanted) return true;
        if (at->parent != nullptr && at->enclosing != nullptr && !forks.insert(at).second) continue;
        if (at->parent != nullptr) pending.push_back(at->parent);
        if (at->enclosing != nullptr) pending.push_back(at->enclosing->group);
    }
    return false;
}

}  // namespace

void set_parent(OwnerGroup& child, OwnerGroup* parent) {
    if (child.parent == parent) return;
    if (parent != nullptr && is_beneath(*parent, child)) {
        throw UsageError("weft: set_parent() would make an owner its own ancestor.");
    }
    List<Group, InParent>::remove(child);
    child.parent = parent;
    if (parent != nullptr) parent->children.push_back(child);
    refresh(child);
    if (child.active != (child.active_itself && (parent == nullptr || parent->active)))
        update_activity(child);
}

void update_activity(OwnerGroup& top) noexcept {
    inherit_activity(top);
    Groups groups;
    list_descendants(top, groups);
    Groups::remove(top);
    groups.push_back(top);
    stop_the_inactive(groups);
}

void take_down_descendants(OwnerGroup& top) noexcept {
    while (!top.children.empty()) {  // Their unwinding may bring more.
        for (Group& child : top.children) as_owner(child).active_itself = false;
        Groups groups;
        list_descendants(top, groups);
        for (OwnerGroup& group : groups) group.ancestor_is_gone = true;
        stop_the_inactive(groups);
        for (Group* child = top.children.first(); child != nullptr;) {
            Group& leaving = *std::exchange(child, top.children.after(*child));
            if (leaving.active) continue;
            List<Group, InParent>::remove(leaving);
            leaving.parent = nullptr;
            refresh(leaving);
        }
    }
}

}  // namespace weft::detail
