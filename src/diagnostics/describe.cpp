#include "diagnostics/describe.hpp"

#include "core/waits.hpp"
#include "diagnostics/symbols.hpp"

#include <cstdio>

namespace weft {
namespace detail {
namespace {

constexpr std::size_t most_waits_named = 8;

CodePlace users_place(SourceLocation where) {
    if (where.file == nullptr || is_library_file(where.file)) return {};
    return {where.file, where.line, {}};
}

bool never_ends(const Registration& wait) noexcept {
    return wait.trigger == Trigger::Time && std::isinf(wait.deadline);
}

std::string words_for_amount(double amount, std::size_t clock) {
    constexpr std::array<const char*, frame_clock + 1> units{"s of game time", "s of unscaled time",
                                                             "s of real time", "s of fixed time", "frames"};
    std::array<char, 64> text{};
    std::snprintf(text.data(), text.size(), "%g %s", amount, units[clock]);
    return text.data();
}

std::string words_for_timer(const Registration& timer) {
    if (never_ends(timer)) return "a time that never comes";
    if (timer.index == frame_clock && time_left(timer) <= 1) return "the next frame";
    return words_for_amount(time_left(timer), timer.index);
}

std::string words_for_phase(const Task& task, std::uint32_t index) {
    const Phases& phases = task.core->frame.phases;
    return std::string("phase ").append(phases.name_of(phases.at(index)));
}

WaitDescription description_of(const Registration& wait) {
    return wait.object ? wait.object.describe() : WaitDescription{};
}

// Null unless that is a live coroutine of the same scheduler.
const Task* awaited_by(const Registration& wait) {
    Core& core = *wait.task->core;
    if (wait.trigger == Trigger::Join) {
        const Task* joined = wait.awaited->task;
        return joined != nullptr && joined->core == &core ? joined : nullptr;
    }
    const std::uint64_t holder = description_of(wait).held_by;
    return holder != 0 ? core.find(holder) : nullptr;
}

std::string words_for(const Registration& wait) {
    const Task* other = awaited_by(wait);
    const std::string who = other != nullptr ? title(other->id, other->result->name) : "";
    if (wait.trigger == Trigger::Join) {
        return other != nullptr ? "coroutine " + who : "a coroutine of another scheduler";
    }

    const char* given = description_of(wait).what;
    const bool described = given != nullptr && std::string_view(given) != WaitDescription{}.what;
    std::string what = described ? given : WaitDescription{}.what;
    if (other != nullptr) what += " held by " + who;

    std::string trigger;
    if (wait.trigger == Trigger::Time) {
        trigger = words_for_timer(wait);
    } else if (wait.trigger == Trigger::Phase) {
        trigger = words_for_phase(*wait.task, wait.index);
    } else if (wait.trigger == Trigger::Tween) {
        trigger = "a tween, with " + words_for_amount(time_left_of_tween(wait), wait.index) + " left";
    } else if (wait.trigger == Trigger::Last) {
        trigger = "the end of this pass";
    } else if (wait.trigger == Trigger::Poll) {
        trigger = "a polled condition";
    } else {
        return what;
    }
    return described ? what + " (" + trigger + ")" : trigger;
}

void describe_waits(const Task& task, CoroutineInfo& info) {
    const bool registered = task.is(RunState::Registered);
    if (task.is(RunState::WakeKept) || (registered && task.needed == 0)) {
        info.waiting_for = "its turn: it has been woken";
        return;
    }
    if (is_in_frame_wait(task)) {
        info.waiting_for = "the next frame";
        info.frames_left = 1;
        return;
    }
    if (!registered) {
        info.waiting_for = words_for_phase(task, task.own[0].index);
        return;
    }

    const auto open = static_cast<std::size_t>(std::ranges::count_if(waits_of(task), is_open));
    const char* between = task.needed == open ? " and " : task.needed == 1 ? " or " : ", ";
    if (task.needed != open && task.needed != 1) info.waiting_for = std::to_string(task.needed) + " of ";
    std::size_t named = 0;
    for (const Registration& wait : waits_of(task)) {
        if (!is_open(wait)) continue;
        if (named < most_waits_named) info.waiting_for.append(named++ != 0 ? between : "") += words_for(wait);
        if (const Task* other = awaited_by(wait)) info.waits_on.push_back(other->id);
        if (wait.trigger == Trigger::Time) {
            std::optional<double>& left = wait.index == frame_clock ? info.frames_left : info.time_left;
            left = std::min(left.value_or(HUGE_VAL), time_left(wait));
        }
        if (wait.trigger == Trigger::Tween) info.time_left = time_left_of_tween(wait);
    }
    if (named < open) info.waiting_for.append(between).append(std::to_string(open - named)) += " more";
}

// Gives the ids of those that it waits for, and how many of them must move before it can.
std::size_t find_blockers(const Task& task, std::vector<std::uint64_t>& ids) {
    std::size_t ways_out = 0;
    for (const Registration& wait : waits_of(task)) {
        if (!is_open(wait) || never_ends(wait)) continue;
        // A user's lock may have a timeout of its own.
        const bool has_no_timeout = wait.trigger == Trigger::Join || wait.trigger == Trigger::None;
        const Task* other = has_no_timeout ? awaited_by(wait) : nullptr;
        other != nullptr ? ids.push_back(other->id) : static_cast<void>(++ways_out);
    }
    return std::min(task.needed - std::min<std::size_t>(task.needed, ways_out), ids.size());
}

}  // namespace

CoroutineInfo describe(const Task& task) {
    CoroutineInfo info;
    info.id = task.id;
    info.name = task.result->name;
    info.started_at = users_place(task.result->started_at);
    info.running = is_running(task);
    info.paused = task.is(RunState::Paused);
    info.stopping = task.is(RunState::Stopping);
    info.stack_size = task.fiber.stack.size;
    if (!info.running) {
        info.waiting_at = users_place(task.waiting_at);
        describe_waits(task, info);
    }
    info.parent_id =
        task.starter_id == 0 && outer_task(task) != nullptr ? outer_task(task)->id : task.starter_id;
    const OwnerState& owner = named_owner_of(*task.owner);
    info.owner_id = owner.id;
    info.owner_name = owner.name;
    for (const LocalValue* local = task.extras().locals.get(); local != nullptr && info.position.empty();
         local = local->next.get()) {
        info.position = local->position();
    }
    return info;
}

// Whoever can move is taken to end, and so to free those who wait for it. The rest are deadlocked.
Deadlocks find_deadlocks(Core& core) {
    struct Vertex {
        std::vector<std::uint64_t> awaited;
        std::vector<std::uint64_t> waiters;
        std::size_t needed = 0;  // of the awaited, before it can move
        bool is_seen = false;
    };
    std::map<std::uint64_t, Vertex> graph;
    for (const Task& task : core.tasks) {
        std::vector<std::uint64_t> awaited;
        const std::size_t needed = is_running(task) ? 0 : find_blockers(task, awaited);
        if (needed == 0) continue;
        for (const std::uint64_t id : awaited) graph[id].waiters.push_back(task.id);
        graph[task.id].awaited = std::move(awaited);
        graph[task.id].needed = needed;
    }
    const auto is_stuck = [&graph](std::uint64_t id) { return graph[id].needed != 0; };
    std::vector<std::uint64_t> moving;
    for (const auto& [id, vertex] : graph) {
        if (!is_stuck(id)) moving.push_back(id);
    }
    for (std::size_t at = 0; at != moving.size(); ++at) {
        for (const std::uint64_t waiter : graph[moving[at]].waiters) {
            if (is_stuck(waiter) && --graph[waiter].needed == 0) moving.push_back(waiter);
        }
    }

    Deadlocks found;
    for (const auto& [first, vertex] : graph) {
        if (!is_stuck(first)) continue;
        found.stuck.push_back(first);
        std::vector<std::uint64_t> path;
        std::uint64_t id = first;
        for (; !std::exchange(graph[id].is_seen, true);
             id = *std::ranges::find_if(graph[id].awaited, is_stuck))
            path.push_back(id);
        if (const auto start = std::ranges::find(path, id); start != path.end())
            found.cycles.emplace_back(start, path.end());
    }
    return found;
}

}  // namespace detail

std::vector<std::uint64_t> Scheduler::coroutine_ids() const {
    core_->check_thread();
    std::vector<std::uint64_t> ids;
    ids.reserve(core_->task_count);
    core_->index().for_each([&ids](const auto& entry) { ids.push_back(entry.key); });
    return ids;
}

CoroutineInfo Scheduler::describe(std::uint64_t id) const {
    core_->check_thread();
    const detail::Task* task = core_->find(id);
    return task != nullptr ? detail::describe(*task) : CoroutineInfo();
}

std::vector<std::vector<std::uint64_t>> Scheduler::deadlocks() const {
    core_->check_thread();
    return find_deadlocks(*core_).cycles;
}

std::vector<OwnerInfo> Scheduler::owners() const {
    core_->check_thread();
    std::vector<OwnerInfo> all;
    for (detail::OwnerState& owner : core_->owners) {
        if (&named_owner_of(owner) != &owner) continue;
        detail::OwnerState* above = owner_above(owner);
        const std::uint64_t parent_id = above != nullptr ? named_owner_of(*above).id : 0;
        all.push_back(
            {owner.id, parent_id, std::string(owner.name), owner.active, owner.paused, owner.scale});
    }
    return all;
}

}  // namespace weft
