#include "edges/save/cursor.hpp"
#include "edges/save/values.hpp"

#include <weft/edges/saved_value.hpp>
#include <weft/scheduling/coroutine_local.hpp>

namespace weft::detail::save {
namespace {

const CoroutineLocal<Cursor>& cursors() {
    static const CoroutineLocal<Cursor> local;
    return local;
}

// Whether a replay might bring the two to one name in another order. Those that ran one after the other, as
// the children of a when_all in a loop do, are safe.
bool run_side_by_side(const User* first, const User* second) noexcept {
    while (first->depth > second->depth) first = first->starter.get();
    while (second->depth > first->depth) second = second->starter.get();
    if (first == second) return true;
    while (first->starter != second->starter) {
        first = first->starter.get();
        second = second->starter.get();
    }
    return (first->scope == second->scope && first->scope != 0) || first->ended > second->began;
}

}  // namespace

Cursor::Cursor(const Cursor& starters) : script(starters.script), place(starters.place) {
    if (place == nullptr) return;
    user = std::make_shared<User>(
        User{starters.user, starters.user->depth + 1, this_scope_id(), ++script->events});
}

Cursor::~Cursor() {
    if (user != nullptr && script != nullptr) user->ended = ++script->events;
}

Step::Step(std::string_view name) : cursor_(in_coroutine() ? cursors().find() : nullptr) {
    if (cursor_ == nullptr || cursor_->place == nullptr) return;
    outer_ = cursor_->place;
    script_ = cursor_->script;
    const std::shared_ptr<Entry>* known = outer_->find(name);
    if (known == nullptr && !is_utf8(name)) {
        throw SaveError("weft: the name of a step in '" + outer_->path() + "' is not valid UTF-8.");
    }
    if (outer_->depth == most_depth) {
        throw SaveError("weft: step '" + outer_->path_to(name) +
                        "' is nested over 256 deep. Use repeat() for a loop.");
    }
    entry_ = known != nullptr ? *known : outer_->add(std::make_shared<Entry>(name));
    const bool is_shared = entry_->user != nullptr && entry_->user != cursor_->user &&
                           run_side_by_side(entry_->user.get(), cursor_->user.get());
    if (is_shared || (entry_->open != nullptr && entry_->open->is_running)) {
        throw UsageError("weft: two coroutines use the step '" + path() +
                         "'. Give each its own name, or put each in a step of its own.");
    }
    entry_->user = cursor_->user;
    entry_->is_unused = false;
    turn_ = entry_->next_turn;
    turn_ < entry_->done ? static_cast<void>(++entry_->next_turn) : enter();
}

Step::Step(const std::shared_ptr<Script>& script)
    : script_(script), entry_(script->root), is_outermost_(true) {
    if (!in_coroutine()) throw UsageError("weft: Progress::run() was called outside a coroutine.");
    if (script->is_running()) {
        throw UsageError(
            "weft: Progress::run() was called while that Progress was being run. Give each script its own.");
    }
    cursor_ = &cursors().get();
    if (entry_->done != 0) return;
    if (cursor_->user == nullptr) cursor_->user = std::make_shared<User>();
    outer_place_ = cursor_->place;
    enter();
    outer_script_ = std::exchange(cursor_->script, script);
}

void Step::enter() {
    if (entry_->open == nullptr) entry_->open = std::make_shared<Node>(outer_, entry_->name);
    node_ = cursor_->place = entry_->open;
    node_->is_running = true;
    for (const std::shared_ptr<Entry>& inner : node_->entries) {
        inner->next_turn = 0;
        inner->user = nullptr;
    }
    stops_before_ = stops_delivered();
}

Step::~Step() {
    if (node_ == nullptr) return;
    node_->is_running = false;
    // In a generator's body, a step may end in another coroutine than it began in.
    if (cursors().find() != cursor_ || cursor_->place != node_) return;
    cursor_->place = is_outermost_ ? outer_place_ : outer_;
    if (is_outermost_) cursor_->script = outer_script_;
}

std::string Step::path() const {
    return outer_ != nullptr ? outer_->path_to(entry_->name) : "(the script itself)";
}

bool Step::was_stopped() const noexcept { return stops_delivered() != stops_before_; }

void Step::forget_inner_steps() {
    if (!node_->entries.empty()) list_unused(*node_, script_->forgotten_unused);
    node_->clear();
}

void Step::finish() {
    if (!is_recorded() || was_stopped()) return;
    if (entry_->has_values()) return finish(nullptr);
    forget_inner_steps();
    entry_->next_turn = ++entry_->done;
    entry_->open = nullptr;
}

void Step::finish(const nlohmann::json& value) {
    const std::string text = text_of(value);
    if (!entry_->has_values() && entry_->done > most_bytes / 5)
        refuse_to_keep("it has too many turns without one");
    if (entry_->values.size() + text.size() > most_bytes) refuse_to_keep("its values are over 64 MiB");
    while (entry_->value_ends.size() < entry_->done) entry_->add_value("null");
    if (!node_->entries.empty()) list_unused(*node_, script_->forgotten_unused);
    entry_->add_value(text);
    node_->clear();
    entry_->next_turn = ++entry_->done;
    entry_->open = nullptr;
}

nlohmann::json Step::finished_value() const {
    if (turn_ >= entry_->value_ends.size()) refuse_saved("it gave no value then");
    return parse_value(entry_->value(turn_));
}

std::optional<nlohmann::json> Step::saved_state() const {
    if (!is_recorded() || node_->state.empty()) return std::nullopt;
    return std::optional<nlohmann::json>(std::in_place, parse_value(node_->state));
}

void Step::begin_turn(const nlohmann::json& state) {
    std::string text = text_of(state);
    forget_inner_steps();
    node_->state = std::move(text);
}

std::string Step::text_of(const nlohmann::json& value) const {
    if (const char* fault = why_not_savable(value)) refuse_to_keep(fault);
    std::string text = value_text(value);
    if (text.size() > most_bytes) refuse_to_keep("it is over 64 MiB");
    return text;
}

void Step::refuse_to_keep(const char* why) const {
    throw SaveError("weft: the value of step '" + path() + "' cannot be saved: " + why + ".");
}

void Step::refuse_saved(const char* why) const {
    throw SaveError("weft: the saved value of step '" + path() + "' does not fit its type: " + why +
                    ". If the type has changed, rename the step.");
}

void Step::check_fit(const nlohmann::json& saved, const nlohmann::json& loaded) const {
    if (!has_same_numbers(saved, loaded)) refuse_saved("a number in it would be changed");
}

}  // namespace weft::detail::save
