#pragma once

// The text of a save, which docs/save-format.md describes.

#include "save/record/record.hpp"

#include <span>

namespace weft::detail::save {

constexpr std::string_view format_name = "weft-save";
constexpr std::string_view game_format_name = "weft-saves";

// In the order of ClockId.
constexpr std::array<std::string_view, 4> clock_names{"game", "unscaled", "real", "fixed"};
// In the order of Precedence::Stage.
constexpr std::array<std::string_view, 16> stage_names{"",
                                                       "fixed_step",
                                                       "woken_early",
                                                       "frames",
                                                       "game_time",
                                                       "unscaled_time",
                                                       "real_time",
                                                       "poll",
                                                       "woken",
                                                       "last",
                                                       "before_late_update",
                                                       "late_update",
                                                       "after_late_update",
                                                       "end_of_frame",
                                                       "after_end_of_frame",
                                                       "next_update"};

// About how much memory a save takes when it is loaded. Its text can be many times smaller.
class Weight {
public:
    void add_step(bool is_unfinished, std::size_t turns, std::size_t marks) noexcept {
        bytes_ += 256 + (is_unfinished ? 384 : 0) + 40 * turns + 128 * marks;
    }
    [[nodiscard]] bool is_too_great() const noexcept { return bytes_ > 4 * most_bytes; }

private:
    std::size_t bytes_ = 0;
};

// Each adds the words of one JSON string, without its quotes.
void append_turns(std::string& text, std::span<const Turns> turns);
void append_marks(std::string& text, std::span<const Mark> marks);
void append_waiters(std::string& text, std::span<const Waiter> waiters);
// These call `visit` for each word, and give false if one is damaged.
bool parse_turns(std::string_view text, const std::function<void(const Turns&)>& visit);
bool parse_marks(std::string_view text, const std::function<void(const Mark&)>& visit);
bool parse_waiters(std::string_view text, const std::function<void(const Waiter&)>& visit);
// The text must be valid UTF-8.
void append_quoted(std::string& json, std::string_view text);

// In reader.cpp and writer.cpp. They throw SaveError.
std::shared_ptr<Script> read(std::string_view text);
std::string write(const Script& script, bool has_lost_some = false);

// A script that has been run, ready to be run again.
inline std::shared_ptr<Script> afresh(const Script& script) {
    std::shared_ptr<Script> copy = read(write(script));
    copy->added = script.added;
    return copy;
}

// The saves of a Progresses, as views of `text`, by their names. That of a single Progress has the name "".
enum class OneScript : bool { Refuse, Accept };
std::map<std::string, std::string_view> split_game(std::string_view text, OneScript one_script);

// Before the first change to a script that is catching up, so that a refusal can undo it.
inline void keep_original(Script& script) noexcept {
    try {
        if (script.original.empty()) script.original = write(script);
    } catch (const std::exception&) {  // A refusal then cannot undo the change.
    }
}

}  // namespace weft::detail::save
