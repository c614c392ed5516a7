// What a step does while its script catches up.

#include "save/replay/session.hpp"
#include "save/text/format.hpp"

#include <weft/guards.hpp>

namespace weft::detail::save {

using Verdict = Hold::Verdict;

// Gives false if the step is not to be recorded, as when it is passed over. `name` holds a copy of its name.
bool Step::come_to_turn(Walker& walker, std::string& name) {
    Node& node = *walker.place.node;
    Script& script = *walker.place.script;
    const bool has_value = kind_ == Kind::Valued || kind_ == Kind::Fact;
    if (node.depth != 0 && Walker::is_unwinding()) return is_over_ = !has_value, false;
    if (walker.place.is_unsaved) {
        Hold hold(walker, Hold::For::Plain);
        return is_over_ = walker.wait_in(hold) == Verdict::Pass && !has_value, false;
    }

    if (script.session != nullptr && node.depth != 0) script.session->look_at_world(&node, name_);
    Entry* entry = node.find(name_);
    const bool is_saved = entry != nullptr && entry->next();
    if (!script.refusal.empty() ||
        (is_saved ? !script.session->is_next(walker, *entry) : kind_ != Kind::Fact)) {
        name_ = name = name_;
        Hold hold(walker, Hold::For::Step, name_);
        hold.entry = script.by_name ? nullptr : entry;
        hold.kind = kind_;
        hold.runs_if_past = !is_saved && kind_ != Kind::Wait && !script.added.empty() &&
                            script.refusal.empty() && script.how_added(node.path_to(name_)) == Added::Run;
        hold.has_value = has_value && !hold.runs_if_past;
        if (walker.wait_in(hold) == Verdict::Pass) {
            if (hold.has_value) throw Refusal();
            if (!hold.runs_if_past || !script.refusal.empty()) return is_over_ = true, false;
            kind_ = Kind::Fact;
        }
        entry = node.find(name_);
    }
    const std::optional<Entry::Turn> saved = entry != nullptr ? entry->next() : std::nullopt;
    if (script.session != nullptr)
        saved ? script.session->note_met(script, *entry, saved->order) : keep_original(script);
    return true;
}

bool Step::may_conclude(TurnEnd ending) const {
    if (kind_ != Kind::Fact) {
        std::optional<Shield> shield;
        if (ending == TurnEnd::Break) shield.emplace();  // That has stopped the coroutine already.
        wait_until_live(ending == TurnEnd::Error ? "threw an error (" + current_error_message() + ")"
                        : node_->depth == 1      ? "ended"
                                                 : "came to the end of step '" + path() + "'");
    }
    if (outer_.script->refusal.empty()) return true;
    if (ending == TurnEnd::Value && !standing_of(this_coroutine()).is_shielded) throw Refusal();
    return false;
}

bool Step::may_have_resent(const void* channel) const noexcept {
    const Session* session = outer_.script != nullptr ? outer_.script->session : nullptr;
    return session != nullptr && session->has_resent(channel);
}

std::optional<std::string_view> Step::resumed_state() const {
    if (!is_resumed_) return std::nullopt;
    if (!node_->state.empty()) return node_->state;
    if (!outer_.script->by_name)
        refuse_saved("it has no state, so it was another kind of step, or the save is damaged");
    return std::nullopt;
}

void Step::replay(Entry& entry) {
    Script& script = *outer_.script;
    const TurnEnd ending = entry.read_next(saved_value_);
    if (script.session != nullptr) script.session->trail.expect(script, *outer_.node, entry);
    is_over_ = true;
    if (ending == TurnEnd::Break) yield_break();
    if (ending != TurnEnd::Error) return;
    const std::string message = throw_saved_error(saved_value_);
    is_over_ = false;  // As a last resort, its function runs again.
    if (script.session == nullptr) return;
    loading_fails(script, "weft: this save cannot be loaded: step '" + path() + "' threw an error (" +
                              message +
                              ") of a type that a save cannot give back. Catch it inside the step, or throw "
                              "a std::runtime_error. As a last resort, load with Match::ByName.");
    throw Refusal();
}

bool Step::is_catching_up() const noexcept { return node_ != nullptr && outer_.script->is_catching_up(); }

// It was unfinished in the save, so it cannot end before all else that is saved has happened.
void Step::wait_until_live(std::string_view note) const {
    Walker* walker = Walker::current();
    if (walker == nullptr || !walker->is_catching_up() || !is_catching_up()) return;
    Hold hold(*walker, Hold::For::Live, note);
    walker->wait_in(hold);
}

std::string_view Step::saved_value() const {
    if (saved_value_.empty()) refuse_saved("it gave no value then");
    return saved_value_;
}

bool Step::may_lack_value() const noexcept {
    return outer_.script->by_name && (saved_value_.empty() || saved_value_ == "null");
}

std::vector<std::string_view> Step::handed() const {
    std::vector<std::string_view> values;
    if (!is_resumed_) return values;
    for (std::string_view rest = node_->handed; !rest.empty(); rest.remove_prefix(values.back().size() + 1))
        values.push_back(rest.substr(0, rest.find('\n')));
    return values;
}

void Step::refuse_saved(std::string_view why) const {
    std::string message = "weft: the saved value of step '" + path() +
                          "' does not fit its type: " + std::string(why) +
                          ". Keep the old type in the step, and convert its value outside.";
    if (outer_.script->session == nullptr) throw SaveError(message);
    loading_fails(*outer_.script, std::move(message));
    throw Refusal();
}

void Step::check_fit(std::string_view saved, std::string_view loaded) const {
    if (!comes_back_whole(saved, loaded, outer_.script->by_name))
        refuse_saved(brief(saved) + " would come back as " + brief(loaded));
}

}  // namespace weft::detail::save
