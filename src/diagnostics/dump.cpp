// What is slow to find out about coroutines: their call stacks, and how much stack they have used.

#include "core/switching.hpp"
#include "diagnostics/describe.hpp"
#include "diagnostics/symbols.hpp"
#include "fiber/shared_stacks.hpp"
#include "fiber/unwinding.hpp"

#include <ostream>

namespace weft {
namespace detail {
namespace {

struct CallStack {
    static constexpr std::size_t most_frames = 256;

    std::vector<std::uintptr_t> return_addresses;  // innermost first
    bool whole = true;
};

class CallStacks {
public:
    // Empty, and not whole, for a coroutine that has called into other code which is running now.
    CallStack of(Task& task) const;

private:
    // Null unless the address is on a generator's stack.
    [[nodiscard]] const Context* driver_of(const void* address) const noexcept;

    std::vector<shared_stacks::Use> generators_ = shared_stacks::in_use();
};

const Context* CallStacks::driver_of(const void* address) const noexcept {
    const auto above =
        std::ranges::upper_bound(generators_, address, std::less<const void*>(),
                                 [](const shared_stacks::Use& use) -> const void* { return use.stack.low; });
    if (above == generators_.begin()) return nullptr;
    return std::prev(above)->stack.contains(address) ? std::prev(above)->driver : nullptr;
}

CallStack CallStacks::of(Task& task) const {
    if (task.is(RunState::InNestedCall)) return {{}, false};
    std::vector<std::uintptr_t> found(CallStack::most_frames + 1);
    Unwinding unwinding{found.data(), found.data() + found.size()};
    bool whole = true;

    const void* innermost = task.fiber.context.stopped_at;
    if (&task == this_thread().running) {
        innermost = WEFT_FRAME_ADDRESS();
        unwind_caller(unwinding);
    } else if (!unwind_suspended(task.fiber.context, unwinding)) {
        // The unwinder must then run on the coroutine's stack, which must have room for it.
        constexpr std::size_t room = std::size_t{12} * 1024;
        whole = task.fiber.stack.contains(innermost) && innermost >= task.fiber.stack.low + room;
        if (!whole) return {{}, false};
        visit(task, [&unwinding] { unwind_caller(unwinding); });
    }
    // A generator's body goes on in the code that stepped it.
    while (const Context* driver = driver_of(innermost)) {
        whole = unwind_suspended(*driver, unwinding) && whole;
        innermost = driver->stopped_at;
    }

    const auto count = static_cast<std::size_t>(unwinding.next - found.data());
    found.resize(std::min(count, CallStack::most_frames));
    return {std::move(found), whole && count <= CallStack::most_frames};
}

// All that can be said of a scheduler's coroutines. It is valid until the scheduler next runs anything.
class Snapshot {
public:
    struct Calls {
        std::vector<const CodePlace*> places;  // outside weft and the standard library, innermost first
        bool whole;
    };

    // Oldest first.
    std::vector<CoroutineInfo> describe_all(Core& core, const Deadlocks& deadlocks);
    Calls calls_of(Task& task);

private:
    CodePlace start_of(const Task& task, const std::vector<CoroutineInfo>& older);

    CallStacks stacks_;
    Symbols symbols_;
};

Snapshot::Calls Snapshot::calls_of(Task& task) {
    const CallStack stack = stacks_.of(task);
    Calls calls{{}, stack.whole};
    for (const std::uintptr_t address : stack.return_addresses) {
        for (const CodePlace& place : symbols_.user_calls(address)) {
            if (calls.places.empty() || !is_same_lambda(*calls.places.back(), place))
                calls.places.push_back(&place);
        }
    }
    return calls;
}

std::vector<CoroutineInfo> Snapshot::describe_all(Core& core, const Deadlocks& deadlocks) {
    std::vector<CoroutineInfo> all;
    all.reserve(core.task_count);
    for (Task& task : core.tasks) {
        CoroutineInfo info = describe(task);
        info.deadlocked = std::ranges::binary_search(deadlocks.stuck, task.id);
        {
            const sanitizers::Unchecked reading_dead_frames;
            info.stack_high_water = memory::used_depth(task.fiber.stack.low, task.fiber.stack.size);
        }
        if (info.started_at.file.empty()) info.started_at = start_of(task, all);
        if (!info.running && info.waiting_at.file.empty()) {
            const Calls calls = calls_of(task);
            if (!calls.places.empty()) info.waiting_at = *calls.places.front();
        }
        all.push_back(std::move(info));
    }
    return all;
}

CodePlace Snapshot::start_of(const Task& task, const std::vector<CoroutineInfo>& older) {
    // A combinator's child was started where its parent now waits for it.
    for (const Registration& wait : task.extras().joiners) {
        if (wait.join_kind != JoinKind::Return || wait.task != outer_task(task)) continue;
        const auto parent = std::ranges::lower_bound(older, wait.task->id, {}, &CoroutineInfo::id);
        if (parent != older.end() && parent->id == wait.task->id) return parent->waiting_at;
    }
    const auto& calls = symbols_.user_calls(reinterpret_cast<std::uintptr_t>(task.started_from));
    return calls.empty() ? CodePlace{} : calls.front();
}

std::string in_kib(std::size_t bytes) { return std::to_string((bytes + 1023) / 1024) + " KiB"; }

void add_cycle(std::string& text, const Scheduler& scheduler, const std::vector<std::uint64_t>& cycle) {
    const auto title_of = [&](std::uint64_t id) { return title(id, scheduler.find(id).name()); };
    text += "deadlock, a cycle of waits: ";
    for (const std::uint64_t member : cycle) text += title_of(member) + " -> ";
    text += title_of(cycle.front()) + '\n';
}

void add_coroutine(std::string& text, const CoroutineInfo& info) {
    text += '\n' + title(info.id, info.name);
    if (info.running) text += " [running]";
    if (info.paused) text += " [paused]";
    if (info.stopping) text += " [stopping]";
    if (info.deadlocked) text += " [deadlocked]";
    if (!info.owner_name.empty()) text += "\n  owner:   " + in_quotes(info.owner_name);
    if (!info.position.empty()) text += "\n  step:    " + in_quotes(info.position);
    text += "\n  started: " + to_text(info.started_at);
    if (!info.running)
        text += "\n  waiting: " + to_text(info.waiting_at) + "\n  for:     " + info.waiting_for;
    text += "\n  stack:   " + in_kib(info.stack_high_water) + " used of " + in_kib(info.stack_size) + '\n';
}

void add_calls(std::string& text, const Snapshot::Calls& calls) {
    for (auto call = calls.places.begin(); call != calls.places.end();) {
        const std::string line = to_text(**call);
        const auto next =
            std::find_if(call, calls.places.end(), [&](auto* other) { return to_text(*other) != line; });
        text += "    " + line;
        if (next - call > 1) text += " (" + std::to_string(next - call) + " times)";
        text += '\n';
        call = next;
    }
    if (!calls.whole) text += "    ...\n";
}

}  // namespace

}  // namespace detail

std::vector<CoroutineInfo> Scheduler::snapshot() const {
    core_->check_thread();
    return detail::Snapshot().describe_all(*core_, find_deadlocks(*core_));
}

std::vector<CodePlace> Scheduler::call_stack(std::uint64_t id) const {
    core_->check_thread();
    std::vector<CodePlace> places;
    if (detail::Task* task = core_->find(id)) {
        detail::Snapshot snapshot;
        for (const CodePlace* place : snapshot.calls_of(*task).places) places.push_back(*place);
    }
    return places;
}

// The stream is written last: it may run any code, and its locale and flags must change nothing.
void Scheduler::dump(std::ostream& out) const {
    core_->check_thread();
    detail::Snapshot snapshot;
    const detail::Deadlocks deadlocks = find_deadlocks(*core_);
    const std::vector<CoroutineInfo> coroutines = snapshot.describe_all(*core_, deadlocks);
    const std::size_t count = coroutines.size();
    std::string text = "weft: " + std::to_string(count) + (count == 1 ? " coroutine" : " coroutines");
    text += " in frame " + std::to_string(frame()) + '\n';
    for (const auto& cycle : deadlocks.cycles) detail::add_cycle(text, *this, cycle);
    for (const CoroutineInfo& info : coroutines) {
        detail::add_coroutine(text, info);
        detail::add_calls(text, snapshot.calls_of(*core_->find(info.id)));
    }
    out.write(text.data(), static_cast<std::streamsize>(text.size()));
}

}  // namespace weft
