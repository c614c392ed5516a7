#include "edges/save/builder.hpp"

#include <algorithm>

namespace weft::detail::save {

const char* Builder::add(StepFields& step) {
    if (!step.name) return "a step has no name";
    if (step.in && (*step.in >= depths_.size() || depths_[*step.in] == 0)) {
        return "a step is in one that does not come before it, or is not under way";
    }
    const std::size_t depth = step.in ? depths_[*step.in] + 1U : 1;
    if (depth > most_depth) return "its steps are nested over 256 deep";
    if (step.value_count != 0 && step.value_count != step.done)
        return "a step does not have one value for each finished turn";
    if (!step.under_way && (step.timer || !step.state.empty()))
        return "a step that is not under way has a time or a state";
    if (step.timer == Timer::Kind::Seconds && !step.clock) return "a step's seconds have no clock";
    if (step.amount < 0 || (step.timer == Timer::Kind::Over && step.amount > 1))
        return "a step's time is out of range";
    depths_.push_back(static_cast<std::uint16_t>(step.under_way ? depth : 0));
    if (is_dry_run_) return nullptr;

    const std::pmr::polymorphic_allocator<> room(&script->loaded);
    std::shared_ptr<Node>& outermost = script->root->open;
    if (outermost == nullptr) outermost = std::allocate_shared<Node>(room, nullptr, "");
    const std::shared_ptr<Node> within = step.in ? nodes_[*step.in] : outermost;
    if (within->find(*step.name) != nullptr) return "two steps in one place have the same name";
    Entry& entry = *within->add(std::allocate_shared<Entry>(room, *step.name));
    entry.done = step.done;
    entry.values = std::move(step.values.values);
    entry.value_ends = std::move(step.values.value_ends);
    entry.is_unused = true;
    if (step.under_way) {
        entry.open = std::allocate_shared<Node>(room, within, entry.name);
        entry.open->state = std::move(step.state);
        if (step.timer)
            entry.open->timer =
                Timer{*step.timer, step.clock.value_or(ClockId::Game), step.amount, step.order};
        script->events = script->loaded_orders = std::max(script->loaded_orders, step.order);
    }
    nodes_.push_back(entry.open);
    return nullptr;
}

}  // namespace weft::detail::save
