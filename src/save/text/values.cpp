#include "save/text/values.hpp"

#include "save/record/record.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace weft::detail::save {
namespace {

using nlohmann::json;

// The save's own object, its list of steps, one step, and its list of values.
constexpr std::size_t levels_around_a_value = 4;

// A load by name is a last resort, and lets a double become a float.
bool is_same_number(const json& saved, const json& loaded, bool is_lenient) {
    const double before = saved.get<double>();
    const double after = loaded.get<double>();
    if (saved.is_number_float() && loaded.is_number_float())
        return std::abs(before - after) <= (is_lenient ? 1e-6 * std::abs(before) : 0);
    if (saved.is_number_float() || loaded.is_number_float()) {
        const json& whole = saved.is_number_float() ? loaded : saved;
        return before == after && std::abs(before) < 0x1p63 && whole == static_cast<std::int64_t>(before);
    }
    return (before < 0) == (after < 0) && saved == loaded;
}

json json_of(const Tree& tree) {
    if (const double* number = std::get_if<double>(&tree.scalar);
        number != nullptr && !std::isfinite(*number))
        throw std::invalid_argument("JSON cannot hold NaN, infinity or binary data");
    if (tree.shape == Tree::Shape::Scalar)
        return std::visit([](const auto& scalar) { return json(scalar); }, tree.scalar);
    json made = tree.shape == Tree::Shape::Array ? json::array() : json::object();
    for (std::size_t at = 0; at != tree.items.size(); ++at) {
        made.is_array() ? made.push_back(json_of(tree.items[at]))
                        : static_cast<void>(made.emplace(tree.keys[at], json_of(tree.items[at])));
    }
    return made;
}

Tree tree_of(const json& value) {
    if (value.is_boolean()) return {.scalar = value.get<bool>()};
    if (value.is_number_unsigned()) return {.scalar = value.get<std::uint64_t>()};
    if (value.is_number_integer()) return {.scalar = value.get<std::int64_t>()};
    if (value.is_number_float()) return {.scalar = value.get<double>()};
    if (value.is_string()) return {.scalar = value.get<std::string>()};
    if (value.is_null()) return {};
    Tree tree{.shape = value.is_array() ? Tree::Shape::Array : Tree::Shape::Object};
    for (auto item = value.begin(); item != value.end(); ++item) {
        if (value.is_object()) tree.keys.push_back(item.key());
        tree.items.push_back(tree_of(*item));
    }
    return tree;
}

bool is_whole(const json& saved, const json& loaded, bool may_lose_members) {
    if (saved.is_number() && loaded.is_number()) return is_same_number(saved, loaded, may_lose_members);
    if (saved.is_object() && loaded.is_object()) {
        return std::ranges::all_of(saved.get_ref<const json::object_t&>(), [&](const auto& member) {
            const auto other = loaded.find(member.first);
            return other == loaded.end() ? may_lose_members
                                         : is_whole(member.second, *other, may_lose_members);
        });
    }
    if (!saved.is_array() || !loaded.is_array()) return !saved.is_structured() && saved == loaded;
    return std::equal(saved.begin(), saved.end(), loaded.begin(), loaded.end(),
                      [=](const json& a, const json& b) { return is_whole(a, b, may_lose_members); });
}

// By their texts, since comparing two deep values takes nlohmann/json exponential time.
void sort_arrays(json& value) {
    if (!value.is_structured()) return;
    for (json& item : value) sort_arrays(item);
    if (!value.is_array() || value.size() < 2) return;
    std::vector<std::pair<std::string, json>> keyed;
    for (json& item : value) {
        std::string key = item.is_structured() ? item.dump() : std::string();
        keyed.emplace_back(std::move(key), std::move(item));
    }
    std::ranges::stable_sort(keyed, [](const auto& a, const auto& b) {
        return a.first.empty() && b.first.empty() ? a.second < b.second : a.first < b.first;
    });
    for (std::size_t at = 0; at != keyed.size(); ++at) value[at] = std::move(keyed[at].second);
}

}  // namespace

Tree Tree::parse(std::string_view text) { return tree_of(json::parse(text)); }
std::string Tree::text() const { return json_of(*this).dump(); }

void Tree::require(Shape wanted, std::size_t count) const {
    if (shape != wanted) refuse(wanted == Shape::Array ? "an array" : "an object");
    if (count != ~std::size_t{0} && count != items.size()) refuse("of that length");
}

void Tree::refuse(const char* wanted) const {
    throw std::invalid_argument(brief(text()) + " is not " + wanted);
}

bool is_utf8(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return true;
    try {
        return !json(text).dump().empty();
    } catch (const json::type_error&) {
        return false;
    }
}

bool nests_too_deep(std::string_view value) noexcept {
    std::size_t depth = levels_around_a_value;
    bool is_in_string = false;
    for (std::size_t at = 0; at < value.size() && depth <= most_depth; ++at) {
        const char c = value[at];
        if (c == '\\') ++at;
        if (c == '"') is_in_string = !is_in_string;
        if (!is_in_string && (c == '[' || c == '{')) ++depth;
        if (!is_in_string && (c == ']' || c == '}')) --depth;
    }
    return depth > most_depth;
}

bool comes_back_whole(std::string_view saved, std::string_view loaded, bool may_lose_members) {
    if (saved == loaded) return true;
    json before = json::parse(saved);
    json after = json::parse(loaded);
    if (is_whole(before, after, may_lose_members)) return true;
    // A set may have its own order.
    sort_arrays(before);
    sort_arrays(after);
    return is_whole(before, after, may_lose_members);
}

std::string brief(std::string_view text) {
    std::size_t size = 60;
    if (text.size() <= size) return std::string(text);
    while (size != 0 && (static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80) --size;
    return std::string(text.substr(0, size)) + "...";
}

}  // namespace weft::detail::save
