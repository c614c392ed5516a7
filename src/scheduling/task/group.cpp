#include "scheduling/task/group.hpp"

#include <utility>

namespace weft::detail {

void last_users_left(Group& group) noexcept {
    if (group.users == 0) {
        WEFT_ASSERT(group.tasks.empty());
        while (Group* child = group.children.pop_front()) child->parent = nullptr;
        List<Group, InParent>::remove(group);
        group.parent = nullptr;
        List<Group, InScopes>::remove(group);
        List<Group, InSet>::remove(group);
        if (!group.pause.has_holds()) delete &group;  // Otherwise the last PauseToken does it.
    } else if (std::exchange(group.awaits_idle, false)) {
        group.became_idle();
    }
}

bool conditions_allow(Task& next, const Task* from) noexcept {
    while (from != nullptr && from->group->condition == nullptr) from = outer_task(*from);
    if (from == nullptr) return true;
    RunCondition& innermost = *from->group->condition;
    return conditions_allow(next, outer_task(*from)) && innermost.allows(next);
}

}  // namespace weft::detail
