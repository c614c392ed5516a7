#include "edges/save/values.hpp"

#include "edges/save/record.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace weft::detail::save {
namespace {

using nlohmann::json;

// The save's own object, its list of steps, one step, and its list of values.
constexpr std::size_t levels_around_a_value = 4;

const char* why_not_savable(const json& value, std::size_t depth) noexcept {
    if (const auto* number = value.get_ptr<const double*>(); number != nullptr && !std::isfinite(*number)) {
        return "JSON cannot hold NaN or infinity";
    }
    constexpr const char* bad_text = "a string in it is not valid UTF-8";
    if (const auto* text = value.get_ptr<const std::string*>()) return is_utf8(*text) ? nullptr : bad_text;
    if (value.is_binary() || value.is_discarded()) return "JSON cannot hold binary data";
    if (!value.is_structured()) return nullptr;
    if (depth == most_depth) return "it would nest the save over 256 deep";
    for (auto item = value.begin(); item != value.end(); ++item) {
        if (value.is_object() && !is_utf8(item.key())) return bad_text;
        if (const char* fault = why_not_savable(*item, depth + 1)) return fault;
    }
    return nullptr;
}

bool is_same_number(const json& saved, const json& loaded) {
    if (saved.is_boolean() || loaded.is_boolean()) return saved == loaded;
    const double before = saved.get<double>();
    const double after = loaded.get<double>();
    if (saved.is_number_float() && loaded.is_number_float())
        return std::abs(before - after) <= 1e-6 * std::abs(before);
    if (saved.is_number_float() || loaded.is_number_float()) return before == after;
    return (before < 0) == (after < 0) && saved == loaded;
}

}  // namespace

// The ranges are those of the Unicode standard's table of well-formed byte sequences.
bool is_utf8(std::string_view text) noexcept {
    for (std::size_t at = 0; at != text.size();) {
        const auto lead = static_cast<unsigned char>(text[at++]);
        if (lead < 0x80) continue;
        const std::size_t more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
        if (lead < 0xc2 || lead > 0xf4 || text.size() - at < more) return false;
        unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
        unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
        for (const std::size_t end = at + more; at != end; least = 0x80, most = 0xbf) {
            const auto byte = static_cast<unsigned char>(text[at++]);
            if (byte < least || byte > most) return false;
        }
    }
    return true;
}

const char* why_not_savable(const json& value) noexcept {
    return why_not_savable(value, levels_around_a_value);
}

// nlohmann/json's serializer takes long to set up, beside the writing of one number.
std::string value_text(const json& savable) {
    if (savable.is_number_unsigned()) return std::to_string(savable.get<std::uint64_t>());
    if (savable.is_number_integer()) return std::to_string(savable.get<std::int64_t>());
    return savable.dump();
}

// And so does its parser.
json parse_value(std::string_view text) {
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    return error == std::errc() && end == text.data() + text.size() ? json(count) : json::parse(text);
}

bool has_same_numbers(const json& saved, const json& loaded) {
    const auto is_scalar = [](const json& value) { return value.is_number() || value.is_boolean(); };
    if (is_scalar(saved) && is_scalar(loaded)) return is_same_number(saved, loaded);
    if (saved.is_object() && loaded.is_object()) {
        return std::ranges::all_of(saved.get_ref<const json::object_t&>(), [&](const auto& member) {
            const auto other = loaded.find(member.first);
            return other == loaded.end() || has_same_numbers(member.second, *other);
        });
    }
    if (!saved.is_array() || !loaded.is_array()) return true;
    if (std::equal(saved.begin(), saved.end(), loaded.begin(), loaded.end(), has_same_numbers)) return true;
    // A set may have its own order.
    auto before = saved.get<json::array_t>();
    auto after = loaded.get<json::array_t>();
    std::stable_sort(before.begin(), before.end());
    std::stable_sort(after.begin(), after.end());
    return std::equal(before.begin(), before.end(), after.begin(), after.end(), has_same_numbers);
}

}  // namespace weft::detail::save
