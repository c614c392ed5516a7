#pragma once

// The words with which a load is refused.

#include "save/replay/trail.hpp"

namespace weft::detail::save {

// `instead` is what the script did, such as "came to step 'pay'", or one of the two below.
[[nodiscard]] std::string went_otherwise(const Waypoint& next, std::string_view instead);
[[nodiscard]] std::string waits_for(const Coroutine<>& coroutine, const char* what);
[[nodiscard]] std::string waits_for_ever(const Coroutine<>& coroutine);

[[nodiscard]] std::string race_went_otherwise(const Script& script);
[[nodiscard]] std::string children_have_changed(const Script& script);

// Such as ", in step 'a' and 'b'".
[[nodiscard]] std::string in_steps(const std::vector<std::string>& positions);
// Such as " at quest.cpp:12", or nothing.
[[nodiscard]] std::string at_line(SourceLocation where);

}  // namespace weft::detail::save
