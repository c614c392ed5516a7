#include "save/replay/refusal.hpp"

namespace weft::detail::save {
namespace {

std::string beginning(const Script& script) {
    return "weft: this save, made" + in_steps(positions_of(script)).substr(1) + ", cannot be loaded: ";
}

}  // namespace

std::string in_steps(const std::vector<std::string>& positions) {
    constexpr std::size_t most_named = 4;
    std::string text;
    for (std::size_t at = 0; at != positions.size() && at != most_named; ++at)
        text.append(at == 0 ? ", in step '" : " and '").append(positions[at]) += '\'';
    return positions.empty()               ? ", outside any step"
           : positions.size() > most_named ? text + " and others"
                                           : text;
}

std::string at_line(SourceLocation where) {
    if (where.file == nullptr || *where.file == '\0') return {};
    return std::string(" at ") + where.file + ':' + std::to_string(where.line);
}

std::string went_otherwise(const Waypoint& next, std::string_view instead) {
    const Script& script = *next.script;
    std::string text = beginning(script) + "it has ";
    text +=
        next.entry != nullptr ? "step '" + next.node->path_to(next.entry->name) + "'" : "the end of a race";
    text += " next, but the script ";
    if (!script.came_instead.empty() &&
        instead.find('\'' + script.came_instead + '\'') == std::string_view::npos)
        text += "came to step '" + script.came_instead + "', and then ";
    return text.append(instead) +
           ". If its way depends on the world, put that condition in remember(). If a patch has renamed or "
           "removed a step, call Progress::rename() or forget(). As a last resort, load with Match::ByName.";
}

std::string waits_for(const Coroutine<>& coroutine, const char* what) {
    return std::string("waits for ") + what + at_line(standing_of(coroutine).waiting_at) +
           ". Put a wait that gives a value in a step, and start scripts that share a lock or a channel "
           "inside one Loading";
}

std::string waits_for_ever(const Coroutine<>& coroutine) {
    return "did not come to it in 10000 waits" + at_line(standing_of(coroutine).waiting_at) +
           ". Put a long loop, or one that watches the world, in a step";
}

std::string race_went_otherwise(const Script& script) {
    return beginning(script) +
           "a race or a timeout before that has another winner now. Put it in a step, or use "
           "step_with_timeout(). As a last resort, load with Match::ByName.";
}

std::string children_have_changed(const Script& script) {
    return beginning(script) +
           "the script starts other children before that than it did, so it is not known which was stopped "
           "or won a race. Put the new start in a step, or its condition in remember(). As a last resort, "
           "load with Match::ByName.";
}

}  // namespace weft::detail::save
