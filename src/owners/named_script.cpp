// Starting and stopping by name.

#include "owners/owner_group.hpp"
#include "scheduling/task/access.hpp"

#include <algorithm>

namespace weft {
namespace detail {
namespace {

constexpr std::size_t most_searched = 16;

// The ids, oldest first, of those that had this name when they were listed.
std::vector<std::uint64_t>* listed_ids(OwnerGroup& owner, std::string_view name) {
    OwnerNames& names = owner.names();
    if (names.id_count > 2 * owner.task_count) {
        names.ids.clear();
        names.id_count = names.newest_id = 0;
    }
    const Task* oldest_new = nullptr;
    for (const Task* task = owner.tasks.last(); task != nullptr && task->id > names.newest_id;) {
        oldest_new = std::exchange(task, owner.tasks.before(*task));
    }
    for (const Task* task = oldest_new; task != nullptr; task = owner.tasks.after(*task)) {
        if (!task->result->name.empty()) names.ids[task->result->name].push_back(task->id);
        ++names.id_count;
        names.newest_id = task->id;
    }
    const auto found = names.ids.find(std::string(name));
    return found != names.ids.end() ? &found->second : nullptr;
}

std::vector<Coroutine<>> coroutines_named(OwnerGroup& owner, std::string_view name) {
    std::vector<Coroutine<>> named;
    if (owner.task_count <= most_searched) {
        for (const Task& task : owner.tasks) {
            if (task.result->name == name) Access::attach(named.emplace_back(), *task.result);
        }
    } else if (std::vector<std::uint64_t>* ids = listed_ids(owner, name)) {
        TaskSet& set = *owner.set;
        for (const std::uint64_t id : *ids) {
            if (const Task* task = set.index.find(set.tasks, id))
                Access::attach(named.emplace_back(), *task->result);
        }
        ids->resize(named.size());
        std::ranges::transform(named, ids->begin(), &Coroutine<>::id);
    }
    return named;
}

}  // namespace

void refuse_argument_count(std::string_view name, std::size_t wanted, std::size_t given) {
    throw UsageError("weft: coroutine '" + std::string(name) + "' takes " + std::to_string(wanted) +
                     " arguments, and was started with " + std::to_string(given) + ".");
}

void refuse_argument_type(std::string_view name, std::size_t index) {
    throw UsageError(
        "weft: argument " + std::to_string(index + 1) + " for coroutine '" + std::string(name) +
        "' has the wrong type. Starting by name converts nothing but a string literal or a std::ref.");
}

}  // namespace detail

void Owner::add_named(std::string name, detail::NamedScript script) {
    as_owner(checked_group()).names().scripts.insert_or_assign(std::move(name), std::move(script));
}

WEFT_NOINLINE Coroutine<> Owner::start_named(std::string_view name, const detail::NamedArgument* arguments,
                                             std::size_t count) {
    detail::OwnerGroup& owner = as_owner(checked_group());
    const auto found = owner.names().scripts.find(name);
    if (found == owner.names().scripts.end()) {
        throw UsageError("weft: this owner has no coroutine named '" + std::string(name) +
                         "'. Add it with register_coroutine().");
    }
    const detail::NamedScript script = found->second;  // The coroutine may replace it, or destroy this owner.
    Coroutine<> started = script(owner, name, arguments, count);
    if (detail::Task* task = detail::Access::task(started)) task->started_from = WEFT_RETURN_ADDRESS();
    return started;
}

bool Owner::stop_coroutine(std::string_view name) {
    if (group_ == nullptr || name.empty()) return false;
    const std::vector<Coroutine<>> named = detail::coroutines_named(as_owner(checked_group()), name);
    for (const Coroutine<>& coroutine : named) coroutine.stop();
    return !named.empty();
}

}  // namespace weft
