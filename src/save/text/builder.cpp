#include "save/text/builder.hpp"

#include "save/text/values.hpp"

namespace weft::detail::save {
namespace {

constexpr std::uint64_t most_turns = std::uint64_t{1} << 55U;

template <class T>
struct InArena {
    using value_type = T;

    explicit InArena(std::shared_ptr<Arena> given) noexcept : arena(std::move(given)) {}
    template <class Other>
    explicit InArena(const InArena<Other>& other) noexcept : arena(other.arena) {}

    T* allocate(std::size_t count) {
        return static_cast<T*>(arena->memory()->allocate(count * sizeof(T), alignof(T)));
    }
    static void deallocate(T* /*memory*/, std::size_t /*count*/) noexcept {}
    bool operator==(const InArena&) const noexcept = default;

    std::shared_ptr<Arena> arena;
};

std::size_t count_words(std::string_view text) noexcept {
    return text.empty() ? 0 : static_cast<std::size_t>(std::ranges::count(text, ' ')) + 1;
}

std::string fill_wait(const StepFields& step, Node& node) {
    if (step.seconds && step.frames) return "has both seconds and frames";
    if (step.frames) node.time_left = {std::nullopt, *step.frames};
    if (step.seconds) {
        if (!step.clock) return "has seconds and no clock";
        const auto clock = std::ranges::find(clock_names, *step.clock);
        if (clock == clock_names.end()) return "has the unknown clock '" + brief(*step.clock) + "'";
        node.time_left = {static_cast<ClockId>(clock - clock_names.begin()), *step.seconds};
    }
    if (step.due) {
        const auto stage = std::ranges::find(stage_names, *step.due);
        if (stage == stage_names.end()) return "is due in the unknown stage '" + brief(*step.due) + "'";
        node.due = {static_cast<Precedence::Stage>(stage - stage_names.begin()), step.rank};
    }
    if (node.due.stage != Precedence::Stage::None) node.handed = step.handed.lines;
    if (step.sweep) node.sweep = std::make_unique<Sweep>(*step.sweep);
    const auto is_time = [](double seconds) { return seconds >= 0 && seconds <= 1e300; };
    const Sweep& sweep = step.sweep.value_or(Sweep());
    const bool is_in_range = (!node.time_left || node.time_left->amount >= 0) && sweep.t >= 0 &&
                             sweep.t <= 1 && is_time(sweep.elapsed) && is_time(sweep.since) &&
                             is_time(sweep.elapsed + sweep.rest);
    return is_in_range ? "" : "has a time that is out of range";
}

}  // namespace

Builder::Builder(bool is_dry_run)
    : is_dry_run_(is_dry_run), arena_(is_dry_run ? nullptr : std::make_shared<Arena>()) {
    constexpr std::size_t usual_steps = 16;
    depths_.reserve(usual_steps);
    nodes_.reserve(usual_steps);
    script = std::make_shared<Script>(make_node(nullptr, ""));
    script->root().open = make_node(script->top.get(), "");
}

std::pmr::memory_resource* Builder::memory() const noexcept {
    return arena_ != nullptr ? arena_->memory() : std::pmr::new_delete_resource();
}

std::shared_ptr<Node> Builder::make_node(Node* within, std::string_view name) const {
    if (arena_ == nullptr) return std::make_shared<Node>(within, name);
    return std::allocate_shared<Node>(InArena<Node>(arena_), within, name, memory());
}

std::string Builder::add_turns(StepFields& step, Entry& entry) {
    if (!is_dry_run_) entry.turns.reserve(count_words(step.turns));
    const auto add = [this, &entry](const Turns& turns) {
        entry.done = std::min(entry.done + turns.count, 2 * most_turns);
        script->last_loaded = std::max(script->last_loaded, turns.order_of(turns.count - 1));
        if (!is_dry_run_) entry.turns.push_back(turns);
    };
    if (step.done != 0) add({.count = step.done});
    if (!parse_turns(step.turns, add) || entry.done > most_turns) return "has damaged turns";
    if (step.values.count != 0 && step.values.count != entry.done)
        return "does not have one value for each finished turn";
    entry.values = std::move(step.values.lines);
    entry.is_unused = true;
    entry.rewind();
    return {};
}

std::string Builder::fill(const StepFields& step, Node& node) {
    node.is_loaded = true;
    node.began = step.order;
    const auto begin = [&node](const Turns& turn) {
        node.began = turn.first;
        node.by = turn.by;
    };
    const auto add = [this, &node](const Mark& mark) {
        script->last_loaded = std::max(script->last_loaded, mark.order);
        if (!is_dry_run_) node.marks.push_back(mark);
    };
    if (!parse_turns(step.began, begin) || !parse_marks(step.marks, add)) return "has a damaged order";
    const auto add_waiter = [this, &node](const Waiter& waiter) {
        if (!is_dry_run_) node.waiters.push_back(waiter);
    };
    if (!parse_waiters(step.waiters, add_waiter)) return "has damaged waiters";
    if (!std::ranges::is_sorted(node.marks, {}, &Mark::order)) return "has marks that are out of order";
    script->last_loaded = std::max(script->last_loaded, node.began);
    node.state = step.state;
    return fill_wait(step, node);
}

std::string Builder::add(StepFields& step) {
    if (!step.name) return "a step has no name";
    const auto fault = [&step](const std::string& what) {
        return "step '" + brief(*step.name) + "' " + what;
    };
    if (step.in && (*step.in >= depths_.size() || depths_[*step.in] == 0))
        return fault("is in one that does not come before it, or is not under way");
    const std::size_t depth = step.in ? depths_[*step.in] + 1U : 1;
    if (depth > most_depth) return "its steps are nested over 256 deep";
    has_counts = has_counts || step.done != 0 || step.under_way;
    has_orders = has_orders || !step.turns.empty() || !step.began.empty();
    const bool is_unfinished = step.under_way || !step.began.empty();
    if (!is_unfinished && step.turns.empty() && step.done == 0) has_empty_step = true;
    if (!is_unfinished && (step.seconds || step.frames || step.sweep || !step.state.empty()))
        return fault("is not under way, and has a time or a state");
    weight_.add_step(false, std::max<std::size_t>(count_words(step.turns), step.done != 0 ? 1 : 0), 0);
    if (is_unfinished) weight_.add_step(true, 0, count_words(step.marks) + count_words(step.waiters));
    if (is_too_large()) return "it has too many steps";
    depths_.push_back(static_cast<std::uint16_t>(is_unfinished ? depth : 0));

    Node* within = step.in && !is_dry_run_ ? nodes_[*step.in] : script->root().open.get();
    if (is_dry_run_) within->clear();
    if (within->find(*step.name) != nullptr) return fault("has the same name as another in its place");
    Entry& entry = within->add(*step.name, memory());
    if (is_unfinished) entry.open = make_node(within, entry.name);
    if (!is_dry_run_) nodes_.push_back(entry.open.get());
    std::string wrong = add_turns(step, entry);
    if (wrong.empty() && is_unfinished) wrong = fill(step, *entry.open);
    return wrong.empty() ? wrong : fault(wrong);
}

std::string Builder::finish(const StepFields& itself, bool has_broken) {
    Entry& root = script->root();
    const bool has_steps = !depths_.empty();
    if (itself.done != 0 ? has_steps : itself.values.count != 0) return "it is both done and not done";
    if (itself.done != 0) {
        const std::string_view value = itself.values.lines;
        root.add_turn(0, 0, has_broken ? TurnEnd::Break : TurnEnd::Value, value.substr(0, value.size() - 1));
        root.rewind();
    }
    if (itself.done != 0 || (!has_steps && itself.began.empty())) return root.drop_open(), "";
    weight_.add_step(true, 0, count_words(itself.marks) + count_words(itself.waiters));
    if (is_too_large()) return "it has too many steps";
    const std::string wrong = fill(itself, *root.open);
    root.open->by = 0;
    return wrong.empty() ? wrong : "the script " + wrong;
}

}  // namespace weft::detail::save
