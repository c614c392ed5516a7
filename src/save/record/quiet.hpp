#pragma once

// When a script can be saved.

#include "save/record/record.hpp"

namespace weft::detail::save {

// A coroutine that keeps the script from being saved, or null.
[[nodiscard]] Walker* find_busy(const Script& script);
// Throws SaveError if there is one.
void require_quiet(const Script& script);

// Calls what save_when_quiet() has put off, if it can. A stop may be a part of the game's own end, so after
// one that waits for the next Update.
void save_if_quiet(const std::shared_ptr<Saves>& saves, bool after_stop) noexcept;

}  // namespace weft::detail::save
