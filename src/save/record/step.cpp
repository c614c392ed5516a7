#include "save/record/saves.hpp"
#include "save/replay/session.hpp"
#include "save/text/format.hpp"

#include <weft/guards.hpp>

namespace weft::detail::save {
namespace {

void check_name(const Node& within, std::string_view name) {
    if (!is_utf8(name))
        throw SaveError("weft: the name of a step in '" + within.path() + "' is not valid UTF-8.");
    if (within.depth > most_depth) {
        throw SaveError("weft: step '" + within.path_to(name) +
                        "' is nested over 256 deep. Use repeat() for a loop.");
    }
}

// Reports each child that is still in an inner step, since a load would lose it.
void end_inner_steps(Script& script, Node& node) {
    if (node.entries.empty()) return;
    if (script.by_name) list_unused(node, script.forgotten_unused);
    if (node.children.empty()) return;
    std::vector<std::pair<Coroutine<>, const Entry*>> orphans;
    for (const Entry::Pointer& inner : node.entries) {
        if (inner->open != nullptr && inner->open->runner != nullptr)
            orphans.emplace_back(inner->open->runner->coroutine, inner.get());
    }
    // A report runs the game's code, which may end any of them.
    for (const auto& [coroutine, inner] : orphans) {
        if (!coroutine.is_done() && !standing_of(coroutine).is_stopping && inner->open != nullptr &&
            inner->open->runner != nullptr) {
            inner->open->runner->report_orphan(inner->name);
        }
    }
}

}  // namespace

void Step::take(std::string_view name, Kind kind, const Body& body) {
    Step step(name, kind);
    if (Walker* walker = Walker::current(); walker != nullptr && walker->place.node != nullptr)
        step.begin(*walker);
    if (step.node_ == nullptr) return body(step);
    try {
        body(step);
    } catch (const BreakSignal&) {
        if (stops_delivered() - step.stops_before_ <= 1) step.conclude(TurnEnd::Break, {});
        throw;
    } catch (const StopSignal&) {
        throw;
    } catch (...) {
        step.conclude(TurnEnd::Error, {});
        throw;
    }
}

void Step::begin(Walker& walker) {
    Node& node = *walker.place.node;
    Script& script = *walker.place.script;
    const bool is_recorded = (node.depth == 0 || !Walker::is_unwinding()) && !walker.place.is_unsaved;
    Entry* entry = is_recorded ? node.find(name_) : nullptr;
    if (is_recorded && entry == nullptr) check_name(node, name_);
    std::string name;
    if (script.is_catching_up()) {
        if (!come_to_turn(walker, name)) return;
        entry = node.find(name_);
    }
    if (!is_recorded) return;
    if (!node.is_current() && !script.is_catching_up()) return walker.report_orphan(name_);
    if (entry == nullptr) entry = &node.add(name_);
    entry->is_unused = entry->was_passed = false;
    entry_ = entry;
    walker.note_step();
    if (!entry->next_is_finished()) return enter(walker, *entry);
    outer_ = walker.place;
    replay(*entry);
}

void Step::enter(Walker& walker, Entry& entry) {
    Script& script = *walker.place.script;
    if (entry.open != nullptr && entry.open->runner != nullptr) {
        throw UsageError("weft: two coroutines are in step '" + entry.open->path() +
                         "' at once. Give each its own name, or put each in a step of its own. Wrap a child "
                         "that need not be saved in unsaved().");
    }
    is_resumed_ = entry.open != nullptr && entry.open->is_loaded;
    if (is_resumed_) {
        if (script.session != nullptr) script.session->trail.expect_inside(script, *entry.open);
        entry.open->is_loaded = false;
    } else {
        auto fresh = std::make_shared<Node>(walker.place.node.get(), entry.name);
        entry.drop_open();
        entry.drop_failure();
        entry.open = std::move(fresh);
        entry.open->began = script.last_step = script.saves->next_order();
        entry.open->by = walker.place.strand;
    }
    node_ = entry.open;
    walker.begin_running(*node_);
    outer_ = std::exchange(walker.place, {walker.place.script, node_});
    stops_before_ = stops_delivered();
}

Step::~Step() {
    if (node_ == nullptr) return;
    Script& script = *outer_.script;
    // In a generator's body, a step may end in another coroutine than it began in.
    Walker* walker = std::exchange(node_->runner, nullptr);
    node_->unlink();
    if (!is_concluded_ && node_->depth != 1 && script.is_running() && script.refusal.empty() &&
        !standing_of(script.top->runner->coroutine).is_stopping) {
        if (script.session != nullptr) keep_original(script);
        node_->left_at = script.saves->next_order();
    }
    const std::shared_ptr<Saves>& saves = script.saves;
    const bool is_wanted = !saves->when_quiet.empty();
    const std::shared_ptr<Script> kept = is_wanted ? outer_.script : nullptr;
    if (walker != nullptr && walker->place.node == node_) {
        walker->place = std::move(outer_);
        if (is_concluded_) walker->note_step();
    }
    if (is_wanted) save_if_quiet(saves, !is_concluded_ || std::uncaught_exceptions() != 0);
}

bool Step::goes_on() const noexcept { return node_ != nullptr && stops_delivered() == stops_before_; }

void Step::conclude(TurnEnd ending, std::string_view value) {
    if (node_ == nullptr || is_concluded_ || (ending != TurnEnd::Break && !goes_on())) return;
    Script& script = *outer_.script;
    const bool is_script = node_->depth == 1;
    if ((script.is_catching_up() && !may_conclude(ending)) || (is_script && ending == TurnEnd::Error)) return;
    if (!outer_.node->is_current()) {
        if (node_->runner != nullptr) node_->runner->report_orphan(node_->name);
        return;
    }

    const std::string error = ending == TurnEnd::Error ? current_error_text() : std::string();
    if (ending == TurnEnd::Error) value = error;
    const std::uint64_t missing = !value.empty() && entry_->values.empty() ? entry_->done : 0;
    if (missing > most_bytes / 5 || entry_->values.size() + value.size() > most_bytes)
        refuse_to_keep("the values of its turns are over 64 MiB. Use repeat() for a long loop");
    if (ending != TurnEnd::Error) end_inner_steps(script, *node_);

    const Order order =
        script.session != nullptr ? script.session->note_added_step() : script.saves->next_order();
    auto failure = ending == TurnEnd::Error
                       ? std::make_unique<Failure>(Failure{node_, std::current_exception(), order})
                       : nullptr;
    script.by_name ? entry_->add_turn(0, 0, ending, value)
                   : entry_->add_turn(order, outer_.strand, ending, value);
    is_concluded_ = true;
    if (failure != nullptr) {
        node_->left_at = order;
        entry_->open = nullptr;
        entry_->failure = std::move(failure);
    } else {
        script.last_step = std::max(script.last_step, order);
        entry_->drop_open();
    }
}

void Step::keep_state(std::string_view state) {
    if (node_ == nullptr) return;
    if (outer_.script->session != nullptr) keep_original(*outer_.script);
    node_->state = state;
}

void Step::begin_turn() {
    if (!goes_on()) return;
    if (is_catching_up()) wait_until_live("came to the end of a turn of step '" + path() + "'");
    if (is_catching_up()) return;
    Script& script = *outer_.script;
    end_inner_steps(script, *node_);
    Walker* walker = node_->runner;
    const bool is_here = walker != nullptr && walker->place.node == node_;
    if (node_->children.empty() || !is_here || entry_->open != node_) {
        if (node_->children.empty()) node_->clear();
    } else {
        // The children stay behind in the old one.
        auto fresh = std::make_shared<Node>(node_->outer, node_->name);
        fresh->by = node_->by;
        fresh->state = std::move(node_->state);
        fresh->sweep = std::move(node_->sweep);
        node_->runner = nullptr;
        node_->unlink();
        entry_->drop_open();
        walker->place.node = entry_->open = node_ = std::move(fresh);
        walker->begin_running(*node_);
    }
    if (is_here) walker->place.marks = 0, walker->place.births = walker->place.last_arms = 0;
    node_->began = script.last_step = script.saves->next_order();
}

std::string Step::path() const {
    return outer_.node->depth != 0 ? outer_.node->path_to(entry_->name) : "(the script itself)";
}

void Step::refuse_to_keep(std::string_view why) const {
    throw SaveError("weft: the value of step '" + path() + "' cannot be saved: " + std::string(why) + ".");
}

void Step::check_size(std::string_view value) const {
    if (value.size() > most_bytes) refuse_to_keep("it is over 64 MiB");
    if (nests_too_deep(value)) refuse_to_keep("it would nest the save over 256 deep");
}

}  // namespace weft::detail::save
