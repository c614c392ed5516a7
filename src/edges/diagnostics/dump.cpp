#include "edges/diagnostics/snapshot.hpp"
#include "edges/diagnostics/text.hpp"

#include <weft/scheduling/scheduler.hpp>

#include <algorithm>
#include <ostream>

namespace weft {
namespace {

using detail::Snapshot;
using detail::title;
using detail::to_text;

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
    if (!info.owner_name.empty()) text += "\n  owner:   " + detail::in_quotes(info.owner_name);
    if (!info.position.empty()) text += "\n  step:    " + detail::in_quotes(info.position);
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

// The stream is written last: it may run any code, and its locale and flags must change nothing.
void Scheduler::dump(std::ostream& out) const {
    core_->check_thread();
    Snapshot snapshot;
    const detail::Deadlocks deadlocks = find_deadlocks(*core_);
    const std::vector<CoroutineInfo> coroutines = snapshot.describe_all(*core_, deadlocks);
    const std::size_t count = coroutines.size();
    std::string text = "weft: " + std::to_string(count) + (count == 1 ? " coroutine" : " coroutines");
    text += " in frame " + std::to_string(frame()) + '\n';
    for (const auto& cycle : deadlocks.cycles) add_cycle(text, *this, cycle);
    for (const CoroutineInfo& info : coroutines) {
        add_coroutine(text, info);
        add_calls(text, snapshot.calls_of(*core_->index.find(core_->tasks, info.id)));
    }
    out.write(text.data(), static_cast<std::streamsize>(text.size()));
}

}  // namespace weft
