#include "save/record/record.hpp"

#include <cmath>

namespace weft::detail::save {
namespace {

constexpr std::size_t most_searched = 16;

}  // namespace

// A difference of two clock readings has their rounding in it, which another run would not repeat. So it is
// replaced with the frame's own length if that is what it stands for, and else rounded to nanoseconds.
double Sweep::since_now() const {
    const double measured = coroutine.is_done() ? 0 : coroutine.own_time(clock) - read_at;
    if (std::abs(measured) < 1e-12 * std::abs(read_at) || measured == 0) return since;
    const double delta = own_delta(coroutine, clock);
    if (since == 0 && std::abs(measured - delta) <= 1e-14 * (std::abs(read_at) + 1e3)) return delta;
    return std::max(std::round((since + measured) * 0x1p30) * 0x1p-30, 0.0);
}

std::uint64_t Sweep::holes_now() const noexcept {
    return is_tween && !coroutine.is_done() ? holes_in_write_right(coroutine) : holes;
}

std::optional<Added> Script::how_added(std::string_view path) const {
    for (const auto& [known, how] : added) {
        if (path.starts_with(known) && (path.size() == known.size() || path[known.size()] == '/')) return how;
    }
    return std::nullopt;
}

Entry::~Entry() {
    drop_open();
    drop_failure();
}

void Entry::drop_open() noexcept {
    if (open != nullptr) std::exchange(open, nullptr)->outer = nullptr;
}

void Entry::drop_failure() noexcept {
    if (failure != nullptr) std::exchange(failure, nullptr)->node->outer = nullptr;
}

void Entry::add_turn(Order order, Strand by, TurnEnd ending, std::string_view value) {
    constexpr std::string_view none = "null\n";
    if (turns.size() == turns.capacity()) turns.reserve(2 * turns.size() + 1);
    if (!value.empty() || !values.empty()) {
        const std::size_t missing = values.empty() ? done : 0;
        const std::size_t size = values.size() + (missing + 1) * none.size() + value.size();
        if (size > values.capacity()) values.reserve(std::max(size, 2 * values.size()));
        for (std::size_t turn = 0; turn != missing; ++turn) values += none;
        value.empty() ? values += none : values.append(value) += '\n';
    }
    ++done;
    if (!turns.empty() && turns.back().by == by && turns.back().ending == ending &&
        order >= turns.back().first) {
        Turns& last = turns.back();
        if (last.count == 1) last.stride = order - last.first;
        if (last.order_of(last.count) == order) return static_cast<void>(++last.count);
    }
    turns.push_back({order, 0, 1, by, ending});
}

void Entry::drop_last_turn() noexcept {
    --done;
    if (--turns.back().count == 0) turns.pop_back();
    if (!values.empty()) values.resize(values.rfind('\n', values.size() - 2) + 1);
}

void Entry::keep_turns(std::uint64_t count) noexcept {
    if (done >= count) drop_open();
    while (done > count) drop_last_turn();
    rewind();
}

std::optional<Entry::Turn> Entry::next() const noexcept {
    if (next_is_finished()) return Turn{turns[next_turns_].order_of(next_in_turns_), turns[next_turns_].by};
    if (open != nullptr && open->is_loaded) return Turn{open->began, open->by};
    return std::nullopt;
}

TurnEnd Entry::read_next(std::string& value) {
    if (!values.empty()) {
        const std::size_t end = values.find('\n', next_value_);
        value.assign(values, next_value_, end - next_value_);
        next_value_ = static_cast<std::uint32_t>(end + 1);
    }
    const Turns& read = turns[next_turns_];
    --unread_;
    if (++next_in_turns_ == read.count) {
        ++next_turns_;
        next_in_turns_ = 0;
    }
    return read.ending;
}

Entry* Node::find(std::string_view inner) const {
    if (index_ != nullptr) {
        const auto found = index_->find(inner);
        return found != index_->end() ? found->second : nullptr;
    }
    const auto found =
        std::ranges::find_if(entries, [inner](const auto& entry) { return entry->name == inner; });
    return found != entries.end() ? found->get() : nullptr;
}

Entry& Node::add(std::string_view inner, std::pmr::memory_resource* memory) {
    if (entries.empty()) entries.reserve(4);
    Entry::Pointer made(std::pmr::polymorphic_allocator<>(memory).new_object<Entry>(inner, memory));
    Entry& added = *entries.emplace_back(std::move(made));
    if (entries.size() <= most_searched) return added;
    auto index = std::move(index_);  // If this fails, they are searched.
    if (index == nullptr) index = std::make_unique<decltype(index)::element_type>();
    while (index->size() != entries.size()) {
        Entry* entry = entries[index->size()].get();
        index->emplace(entry->name, entry);
    }
    index_ = std::move(index);
    return added;
}

void Node::remove(const Entry& inner) noexcept {
    forget_index();
    std::erase_if(entries, [&inner](const auto& entry) { return entry.get() == &inner; });
}

void Node::clear() noexcept {
    forget_index();
    entries.clear();
    marks.clear();
    marks_since_step = 0;
}

bool Node::is_current() const noexcept {
    const Node* node = this;
    while (node->outer != nullptr && node->left_at == 0) node = node->outer;
    return node->depth == 0;
}

std::string Node::path() const { return outer != nullptr ? outer->path_to(name) : name; }

std::string Node::path_to(std::string_view inner) const {
    return depth <= 1 ? std::string(inner) : (path() += '/') += inner;
}

void list_unused(Node& node, std::vector<std::string>& paths) {
    for_each_entry(node, [&](const Node& within, const Entry& entry) {
        if (entry.is_unused) paths.push_back(within.path_to(entry.name));
        return !entry.is_unused;
    });
}

std::vector<std::string> positions_of(const Script& script) {
    std::vector<std::string> paths;
    // A loaded step that a script matched by name does not come back to is no position of it.
    const auto counts = [&script](const Entry& entry) {
        const Node* node = unfinished(entry);
        return node != nullptr && !(node->is_loaded && script.is_running() && !script.is_catching_up());
    };
    for_each_entry(*script.top, [&](const Node& within, const Entry& entry) {
        if (!counts(entry)) return false;
        const bool is_innermost =
            std::ranges::none_of(entry.open->entries, [&](const auto& inner) { return counts(*inner); });
        if (is_innermost && within.depth != 0) paths.push_back(entry.open->path());
        return true;
    });
    return paths;
}

}  // namespace weft::detail::save
