#pragma once

#include <weft/edges/saved_value.hpp>

#include <string>
#include <vector>

namespace weft {

/// How far one script has come, in named steps. There is one rule: on loading, the script runs again from its
/// top, and finished steps return at once.
///
/// It belongs to its scheduler's thread. It may be moved, assigned to or destroyed while its script runs.
class Progress {
public:
    /// The version of the text that `to_json()` writes. Every earlier one can be read.
    static constexpr int format_version = 1;

    /// For a script that has not begun.
    Progress() noexcept = default;
    /// A copy of how far the other has come now. It is not running.
    Progress(const Progress& other);
    /// Takes over, even in mid-run. The other is as if new.
    Progress(Progress&& other) noexcept = default;
    /// As the copy constructor.
    Progress& operator=(const Progress& other) { return *this = Progress(other); }
    /// As the move constructor.
    Progress& operator=(Progress&& other) noexcept = default;
    /// A script that is running goes on, and is no longer recorded anywhere.
    ~Progress() = default;

    /// Reads what `to_json()` wrote. Throws SaveError, which names the cause, for text that is cut, foreign,
    /// from a newer format, over 64 MiB or nested over 256 deep.
    [[nodiscard]] static Progress from_json(std::string_view text);
    /// The save, at any time. Throws SaveError if it would be over 64 MiB.
    [[nodiscard]] std::string to_json() const;

    /// Runs `script` as the outermost step, and gives what it returns. Throws UsageError outside a coroutine,
    /// and if this Progress is being run already.
    template <std::invocable F>
    auto run(F&& script) {
        detail::save::Step outermost(state());
        return detail::save::run_step(outermost, script);
    }

    /// Whether the outermost step has finished.
    [[nodiscard]] bool is_done() const noexcept;
    /// The paths of the innermost steps under way, such as "fight/wave". If the script is not running: of
    /// those that were left unfinished.
    [[nodiscard]] std::vector<std::string> positions() const;
    /// The paths of loaded steps that this build's script has not asked for, so far.
    [[nodiscard]] std::vector<std::string> unused() const;

private:
    const std::shared_ptr<detail::save::Script>& state();

    std::shared_ptr<detail::save::Script> script_;  // null until it is needed
};

}  // namespace weft
