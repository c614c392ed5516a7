#include "edges/save/record.hpp"

#include <algorithm>

namespace weft::detail::save {
namespace {

constexpr std::size_t most_searched = 16;

}  // namespace

double Timer::amount_now() const {
    if (coroutine.is_done()) return amount;
    const double now =
        kind == Kind::Frames ? static_cast<double>(coroutine.own_frames()) : coroutine.own_time(clock);
    if (kind != Kind::Over) return std::max(mark - now, 0.0);
    return length > 0 ? std::clamp((now - mark) / length, 0.0, 1.0) : 1;
}

std::string_view Entry::value(std::uint64_t turn) const noexcept {
    const std::size_t start = turn == 0 ? 0 : value_ends[turn - 1] + 1;
    return std::string_view(values).substr(start, value_ends[turn] - start);
}

// If it throws, nothing has changed.
void Entry::add_value(std::string_view text) {
    const std::size_t end = values.size() + (has_values() ? 1 : 0) + text.size();
    if (end > values.capacity()) values.reserve(std::max(end, 2 * values.size()));
    value_ends.push_back(static_cast<std::uint32_t>(end));
    values.append(value_ends.size() > 1 ? "," : "").append(text);
}

const std::shared_ptr<Entry>* Node::find(std::string_view inner) const {
    if (index_ != nullptr) {
        const auto found = index_->find(inner);
        return found != index_->end() ? &entries[found->second] : nullptr;
    }
    const auto found =
        std::ranges::find_if(entries, [inner](const auto& entry) { return entry->name == inner; });
    return found != entries.end() ? &*found : nullptr;
}

const std::shared_ptr<Entry>& Node::add(std::shared_ptr<Entry> inner) {
    if (entries.empty()) entries.reserve(4);
    entries.push_back(std::move(inner));
    if (entries.size() <= most_searched) return entries.back();
    auto index = std::move(index_);  // If this fails, they are searched.
    if (index == nullptr) index = std::make_unique<decltype(index)::element_type>();
    while (index->size() != entries.size()) index->emplace(entries[index->size()]->name, index->size());
    index_ = std::move(index);
    return entries.back();
}

void Node::clear() noexcept {
    index_ = nullptr;
    entries.clear();
}

std::string Node::path() const {
    const std::shared_ptr<const Node> within = outer.lock();
    return within != nullptr ? within->path_to(name) : name;
}

std::string Node::path_to(std::string_view inner) const {
    return depth == 0 ? std::string(inner) : (path() += '/') += inner;
}

void list_unused(const Node& node, std::vector<std::string>& paths) {
    for_each_entry(node, [&](const Node& within, const Entry& entry) {
        if (entry.is_unused) paths.push_back(within.path_to(entry.name));
        return !entry.is_unused;
    });
}

}  // namespace weft::detail::save
