#pragma once

#include <weft/save/saved_value.hpp>

#include <map>
#include <string>
#include <vector>

namespace weft {

/// How a loaded script finds its place.
enum class Match {
    /// It must meet every saved step, in the saved order. Otherwise `run()` throws SaveError.
    InOrder,
    /// Finished steps return at once, and all else runs, wherever it is. The script may then take another way
    /// than it took. This is for hot reload, and a player's last resort. Later saves of it load so too.
    ByName,
};

/// What loading does with a step that a patch has added before the saved place.
enum class Added {
    Run,       ///< Its function runs, once, while the script catches up.
    PassOver,  ///< It counts as past, and never runs.
};

/// How far one script has come, in named steps. Loading runs the script again from its top, and passes
/// its finished steps. If it does not come back along those, it says so.
///
/// It belongs to its scheduler's thread. It may be moved, assigned to or destroyed while its script runs.
class Progress {
public:
    /// The version of the text that `to_json()` writes. Every earlier one can be read.
    static constexpr int format_version = 3;

    /// For a script that has not begun.
    Progress() noexcept = default;
    /// A copy of how far the other has come now, which is not running. Throws as `to_json()` does.
    Progress(const Progress& other);
    /// Takes over, even in mid-run. The other is as if new.
    Progress(Progress&& other) noexcept : script_(std::move(other.script_)) {}
    /// As the copy constructor.
    Progress& operator=(const Progress& other) { return *this = Progress(other); }
    /// As the move constructor.
    Progress& operator=(Progress&& other) noexcept {
        script_ = std::move(other.script_);
        return *this;
    }
    /// A script that is running goes on, and is no longer recorded anywhere.
    ~Progress() = default;

    /// Reads what `to_json()` wrote. A save of version 1 is always matched by name. Throws SaveError, which
    /// names the cause, for text that is cut, foreign, from a newer format, or over the limits.
    [[nodiscard]] static Progress from_json(std::string_view text, Match match = Match::InOrder);
    /// The save. Throws SaveError unless `can_save()`, and if it would be over the limits. What a load would
    /// lose or play again, such as a plain wait, is reported to `on_error`, once for each line.
    [[nodiscard]] std::string to_json() const;
    /// False only while the function of a step is running, or has been handed a value and has not resumed.
    /// See `save_when_quiet()`.
    [[nodiscard]] bool can_save() const;

    /// Runs `script` as the outermost step, and gives what it returns. A stop or an error that leaves it
    /// keeps the position.
    ///
    /// Throws SaveError, and stays as it was, if the script does not come back along its saved steps. Throws
    /// UsageError outside a coroutine, and if this Progress is being run already.
    template <std::invocable F>
    auto run(F&& script) {
        using detail::save::Step;
        return detail::save::run_step(
            [this](Step::Kind /*kind*/, const Step::Body& body) { Step::run_script(script_, body, game_); },
            [&script](Step&) { return std::invoke(script); });
    }

    /// For a patch: gives the saved step at `path`, such as "fight/wave", a new name. It does nothing if the
    /// save has no such step, or has had this call before: saves list them, so make it for a new game too.
    /// Throws SaveError if the name is taken, and UsageError while the script runs.
    void rename(std::string_view path, std::string_view name);
    /// The same for a step that a patch has removed.
    void forget(std::string_view path);
    /// The same for a loop that a patch has shortened to `turns_kept` turns.
    void forget(std::string_view path, std::size_t turns_kept);
    /// For a patch that has added a step with a function: says what a save from beyond it does about it.
    /// Without this it is passed over, and that is reported. It holds for the steps inside it too.
    void added(std::string_view path, Added how);

    /// Whether the outermost step has finished.
    [[nodiscard]] bool is_done() const noexcept;
    /// The paths of the innermost steps that are unfinished, such as "fight/wave".
    [[nodiscard]] std::vector<std::string> positions() const;
    /// The paths of the steps that loading did not run, since they lay in the past and the save did not have
    /// them. Each is listed once.
    [[nodiscard]] std::vector<std::string> passed_over() const;
    /// For `Match::ByName`: the paths of loaded steps that the script has not asked for, so far.
    [[nodiscard]] std::vector<std::string> unused() const;

private:
    friend class Progresses;
    friend struct detail::save::ProgressAccess;

    std::shared_ptr<detail::save::Script> script_;  // null until it is needed
    detail::save::GameRef game_;
};

/// The saves of a game's scripts, by any names: a `std::map` that can be one text.
///
/// If one was running when it was saved, and is not run within a frame of the others, that is reported.
class Progresses : public std::map<std::string, Progress, std::less<>> {
public:
    using map::map;
    /// With no scripts.
    Progresses() = default;
    /// Copies each. Throws as `Progress::to_json()` does.
    Progresses(const Progresses& other) : map(other) { adopt_all(); }
    /// Takes over, even in mid-run.
    Progresses(Progresses&& other) noexcept { *this = std::move(other); }
    /// As the copy constructor.
    Progresses& operator=(const Progresses& other) { return *this = Progresses(other); }
    /// As the move constructor.
    Progresses& operator=(Progresses&& other) noexcept;
    /// Scripts that are running go on, and are no longer recorded anywhere.
    ~Progresses() = default;

    /// That script's, which is new if there was none.
    Progress& operator[](std::string_view name);

    /// Reads what `to_json()` wrote. Throws SaveError, which names the script and the cause.
    [[nodiscard]] static Progresses from_json(std::string_view text, Match match = Match::InOrder);
    /// All of the saves, as one JSON object. Throws and reports as `Progress::to_json()` does.
    [[nodiscard]] std::string to_json() const;
    /// Whether each can be saved.
    [[nodiscard]] bool can_save() const;

private:
    void adopt(Progress& progress);
    void adopt_all();

    std::shared_ptr<const Progresses*> self_;
};

}  // namespace weft
