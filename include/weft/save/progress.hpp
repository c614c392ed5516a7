#pragma once

#include <weft/save/saved_value.hpp>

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

/// How far one script has come, in named steps. There is one rule: loading brings a script back along its
/// saved steps, and runs nothing on the way. If it cannot, it says so.
///
/// It belongs to its scheduler's thread. It may be moved, assigned to or destroyed while its script runs.
class Progress {
public:
    /// The version of the text that `to_json()` writes. Every earlier one can be read.
    static constexpr int format_version = 2;

    /// For a script that has not begun.
    Progress() noexcept = default;
    /// A copy of how far the other has come now, which is not running. Throws as `to_json()` does.
    Progress(const Progress& other);
    /// Takes over, even in mid-run. The other is as if new.
    Progress(Progress&& other) noexcept = default;
    /// As the copy constructor.
    Progress& operator=(const Progress& other) { return *this = Progress(other); }
    /// As the move constructor.
    Progress& operator=(Progress&& other) noexcept = default;
    /// A script that is running goes on, and is no longer recorded anywhere.
    ~Progress() = default;

    /// Reads what `to_json()` wrote. A save of version 1 is always matched by name. Throws SaveError, which
    /// names the cause, for text that is cut, foreign, from a newer format, or over the limits.
    [[nodiscard]] static Progress from_json(std::string_view text, Match match = Match::InOrder);
    /// The save. Throws SaveError unless `can_save()`, and if it would be over the limits.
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
            [this](Step::Kind /*kind*/, const Step::Body& body) { Step::run_script(script_, body); },
            [&script](Step&) { return std::invoke(script); });
    }

    /// For a patch: gives the saved step at `path`, such as "fight/wave", a new name. It does nothing if the
    /// save has no such step. Throws SaveError if the name is taken, and UsageError while the script runs.
    void rename(std::string_view path, std::string_view name);
    /// The same for a step that a patch has removed.
    void forget(std::string_view path);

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
    std::shared_ptr<detail::save::Script> script_;  // null until it is needed
};

}  // namespace weft
