#include "diagnostics/describe.hpp"

namespace weft::detail {
namespace {

// Of the UTF-8 sequence with which `text` begins. 0 if it is cut short, overlong, a surrogate or too large.
std::size_t sequence_length(std::string_view text) noexcept {
    const auto byte = [text](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    const unsigned lead = byte(0);
    if (lead < 0x80) return 1;
    const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;

    const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (byte(1) < least || byte(1) > most) return 0;
    for (std::size_t at = 2; at < length; ++at) {
        if ((byte(at) & 0xC0U) != 0x80) return 0;
    }
    return length;
}

}  // namespace

std::string in_quotes(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string out = "\"";
    while (!text.empty()) {
        const std::size_t length = sequence_length(text);
        const auto first = static_cast<unsigned char>(text.front());
        if (length == 0) {
            out += "\\ufffd";
        } else if (first < 0x20 || first == 0x7F) {
            out.append("\\u00").append({digits[first / 16], digits[first % 16]});
        } else {
            if (first == '"' || first == '\\') out += '\\';
            out += text.substr(0, length);
        }
        text.remove_prefix(length == 0 ? 1 : length);
    }
    return out += '"';
}

std::string title(std::uint64_t id, std::string_view name) {
    std::string text = '#' + std::to_string(id);
    return name.empty() ? text : text + ' ' + in_quotes(name);
}

std::string to_text(const CodePlace& place) {
    if (place.file.empty()) return place.function.empty() ? "an unknown place" : place.function;
    const std::string line = place.file + ':' + std::to_string(place.line);
    return place.function.empty() ? line : place.function + " at " + line;
}

}  // namespace weft::detail
