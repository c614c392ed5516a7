#pragma once

// What is asked of the text of a value. It must be valid JSON.

#include <string>
#include <string_view>

namespace weft::detail::save {

[[nodiscard]] bool is_utf8(std::string_view text);
[[nodiscard]] bool nests_too_deep(std::string_view value) noexcept;

// nlohmann/json turns 2.5 into 2, 300 into a byte, and an unknown name into an enum's first, without a word.
// `loaded` may have members that `saved` has not.
[[nodiscard]] bool comes_back_whole(std::string_view saved, std::string_view loaded, bool may_lose_members);

// Its beginning, for a message.
[[nodiscard]] std::string brief(std::string_view text);

}  // namespace weft::detail::save
