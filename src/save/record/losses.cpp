#include "save/record/saves.hpp"

#include "save/record/walker.hpp"
#include "save/replay/refusal.hpp"
#include "save/text/format.hpp"

namespace weft::detail::save {
namespace {

Loss loss_in(const Walker& walker, const Script& script) {
    const Place& place = walker.place;
    // One that has a Progress of its own is that one's concern.
    if (walker.coroutine.is_done() || place.is_unsaved || place.script.get() != &script) return {};
    const Standing standing = standing_of(walker.coroutine);
    if (standing.is_running) return {};
    // A variadic call cannot tell its line.
    std::string where = at_line(standing.waiting_at);
    if (where.empty())
        where = " of a race or a when_all" +
                (place.node->depth > 1 ? " in step '" + place.node->path() + "'" : "");
    if (standing.is_unwinding) {
        return {true, "A destructor, which a stop or an error has run, is waiting" + where +
                          ", so a load leaves the rest of it out. Play that exit in a step after the race or "
                          "the catch"};
    }
    if (standing.is_stopping) return {};
    if (!place.node->is_current()) {
        return {true, "A child, which is waiting" + where +
                          ", has outlived the step or the script that started it, so a load loses it. Wait "
                          "for it there, or give it a Progress of its own"};
    }
    if (standing.has_subscribed_values) {
        return {true, "The script that is waiting" + where +
                          " has a Subscription with unread values, so a load loses those. Keep it in the "
                          "world, and save its items()"};
    }
    if (!standing.waits_for_time || (place.node->wait != nullptr && place.node->runner == &walker)) return {};
    return {false, "The wait" + where +
                       " is not a step, so a load starts it again. Use step(name, wait), step_delay(), "
                       "step_over(), step_tween() or step_with_timeout()"};
}

void report_forgotten(Saves& saves, const GameRef& game) {
    const std::shared_ptr<const Progresses*> place = game.lock();
    if (place == nullptr) return;
    std::vector<std::pair<std::string, std::string>> forgotten;
    for (const auto& [name, progress] : **place) {
        Script* script = ProgressAccess::of(progress);
        if (script != nullptr && script->was_running && script->saves == nullptr)
            forgotten.emplace_back(name, in_steps(positions_of(*script)));
    }
    for (const auto& [name, steps] : forgotten) {
        const std::string text =
            std::string("script '").append(name).append("' was running when it was saved").append(steps);
        saves.report_once(
            name, text +
                      ", and nobody has run it since loading. A finished step starts nothing again, so have "
                      "the game start it. If it is to be dropped, erase it from the Progresses.");
    }
}

}  // namespace

std::vector<Loss> find_losses(const Script& script) {
    std::vector<Loss> losses;
    const Walker* runner = script.top->runner;
    // A script that has been stopped keeps its position, and starts all of its children again.
    const bool is_stopped =
        runner != nullptr ? standing_of(runner->coroutine).is_stopping : script.root().done == 0;
    if (script.is_catching_up() || is_stopped) return losses;
    const auto look_at = [&](const Walker& walker) {
        const Loss loss = loss_in(walker, script);
        if (!loss.text.empty() && std::ranges::find(losses, loss) == losses.end()) losses.push_back(loss);
    };
    if (runner != nullptr) look_at(*runner);
    for (const Walker& child : script.children) look_at(child);
    return losses;
}

std::string write_for_game(const Script* script, Reports& reports) {
    if (script == nullptr) return write(Script());
    require_quiet(*script);
    const std::vector<Loss> losses = find_losses(*script);
    for (const Loss& loss : losses) {
        reports.emplace_back([saves = script->saves, loss] {
            saves->has_told_of_loss = saves->has_told_of_loss || loss.is_for_good;
            saves->report_once(loss.text, "this save is not exact. " + loss.text +
                                              ". If the loss is meant, wrap that function in unsaved().");
        });
    }
    return write(*script, std::ranges::any_of(losses, &Loss::is_for_good));
}

void report_saved_loss(Script& script) {
    if (!script.has_lost_some || script.saves->has_told_of_loss) return;
    const std::string steps = in_steps(positions_of(script));
    script.saves->report_once("lost" + steps,
                              "this save, made" + steps.substr(1) +
                                  ", has lost a running child, an exit in a destructor, or the values of a "
                                  "Subscription. The line was reported when it was made.");
}

void look_for_forgotten_scripts(Saves& saves, const GameRef& game) {
    const void* key = game.lock().get();
    if (key == nullptr || !saves.games_to_check.insert(key).second) return;
    saves.post(Scheduler::current(), [game, key](const std::shared_ptr<Saves>& next) {
        next->post(Scheduler::current(), [game, key](const std::shared_ptr<Saves>& later) {
            later->games_to_check.erase(key);
            report_forgotten(*later, game);
        });
    });
}

}  // namespace weft::detail::save
