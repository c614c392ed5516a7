#pragma once

// What a load would lose, or play again.

#include "save/record/saves.hpp"

namespace weft::detail::save {

struct Loss {
    bool is_for_good;  // and not only played again
    std::string text;

    bool operator==(const Loss&) const = default;
};

// One for each line at which the script, or a child of it, is in something that a save does not keep.
[[nodiscard]] std::vector<Loss> find_losses(const Script& script);
// The text of a save that the game has asked for, which says whether it has lost anything for good.
[[nodiscard]] std::string write_for_game(const Script& script);
void report_losses(const Script& script);
// For a script that begins to run from such a save.
void report_saved_loss(Script& script);

// For a script of `game` that begins to run: in a frame, reports those that were running in the save and are
// not now.
void look_for_forgotten_scripts(Saves& saves, const GameRef& game);

}  // namespace weft::detail::save
