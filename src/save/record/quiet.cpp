
#include "save/record/saves.hpp"
#include "save/record/walker.hpp"
#include "save/replay/refusal.hpp"

#include <weft/save/saved_game.hpp>

namespace weft::detail::save {
namespace {

bool is_running(const Walker& walker) noexcept {
    return !walker.is_suspending && standing_of(walker.coroutine).is_running;
}

// A handed value holds up a save, unless a step's wait or a child's own Progress saves it.
bool is_busy(const Walker& walker, const Script& script, const Node& node) noexcept {
    if (walker.coroutine.is_done()) return false;
    const bool is_here = walker.place.script.get() == &script && !walker.place.is_unsaved;
    if (!is_here && node.runner != &walker) return false;
    if (standing_of(walker.coroutine).has_backlog) return true;
    if (is_running(walker)) return node.depth > 1;
    return is_here && node.depth > 1 && walker.place.node->wait == nullptr &&
           standing_of(walker.coroutine).holds_value;
}

// Whoever holds a save up may yet be paused, so it is looked at again in each frame.
void look_again(Saves& saves, Scheduler& scheduler) {
    if (std::exchange(saves.will_look_for_quiet, true)) return;
    saves.post(scheduler, [](const std::shared_ptr<Saves>& still) {
        still->will_look_for_quiet = false;
        save_if_quiet(still, false);
    });
}

bool is_quiet(Saves& saves, Scheduler& scheduler) {
    for (const Script& script : saves.running) {
        Walker* busy = find_busy(script);
        if (busy == nullptr) continue;
        busy->is_watched = true;
        busy->update_steering();
        look_again(saves, scheduler);
        if (busy->coroutine.is_paused() && !is_running(*busy)) {
            const std::string where = at_line(standing_of(busy->coroutine).waiting_at);
            saves.report_once("paused" + where,
                              "save_when_quiet() is held up until a paused script is resumed: its wait" +
                                  where + ", in step '" + busy->place.node->path() +
                                  "', has been handed a value. Make that wait a step of its own, as in "
                                  "step(name, signal).");
        }
        return false;
    }
    return true;
}

}  // namespace

Walker* find_busy(const Script& script) {
    Walker* busy = nullptr;
    if (script.is_catching_up()) return busy;
    for_each_entry(*script.top, [&](const Node& /*within*/, const Entry& entry) {
        const Node* node = unfinished(entry);
        if (node == nullptr) return false;
        if (node->runner != nullptr && is_busy(*node->runner, script, *node)) busy = node->runner;
        for (Walker& child : node->children) {
            if (is_busy(child, script, *node)) busy = &child;
        }
        return true;
    });
    return busy;
}

void require_quiet(const Script& script) {
    const Walker* busy = find_busy(script);
    if (busy == nullptr) return;
    const std::string step = "step '" + busy->place.node->path() + "'";
    if (busy->place.node->depth <= 1 && standing_of(busy->coroutine).has_backlog) {
        throw SaveError(
            "weft: a script cannot be saved now: it has been handed values by a Signal, and has not read "
            "them all. Call save_when_quiet().");
    }
    if (is_running(*busy)) {
        throw SaveError("weft: a script cannot be saved while the function of " + step +
                        " is running, since a load would run it again. Call save_when_quiet().");
    }
    throw SaveError("weft: a script cannot be saved now: " + step +
                    " has been handed a value, and has not resumed. Call save_when_quiet(), or make that "
                    "wait a step of its own, as in step(name, signal).");
}

void save_if_quiet(const std::shared_ptr<Saves>& saves, bool after_stop) noexcept {
    const std::shared_ptr<Saves> kept = saves;  // A save may end the script.
    while (!kept->when_quiet.empty()) {
        try {
            if (after_stop) return look_again(*kept, Scheduler::current());
            if (!is_quiet(*kept, Scheduler::current())) return;
            const std::function<void()> function = std::move(kept->when_quiet.front());
            kept->when_quiet.erase(kept->when_quiet.begin());
            function();
        } catch (const StopSignal&) {  // It lands at the next wait.
        } catch (...) {
            ErrorSink::current().report("save_when_quiet()", std::current_exception());
            if (after_stop) return;
        }
    }
}

void call_when_quiet(Scheduler& scheduler, std::function<void()> function) {
    const std::shared_ptr<Saves> saves = Saves::of(scheduler);
    if (is_quiet(*saves, scheduler) && saves->when_quiet.empty()) return function();
    saves->when_quiet.push_back(std::move(function));
}

}  // namespace weft::detail::save
