#include "save/record/losses.hpp"
#include "save/record/quiet.hpp"
#include "save/text/format.hpp"
#include "save/text/values.hpp"

namespace weft {

namespace save = detail::save;

Progresses& Progresses::operator=(Progresses&& other) noexcept {
    if (this == &other) return *this;
    map::operator=(std::move(other));
    self_ = std::move(other.self_);  // NOLINT(bugprone-use-after-move): only its map has been moved
    if (self_ != nullptr) *self_ = this;
    return *this;
}

void Progresses::adopt(Progress& progress) {
    if (self_ == nullptr) self_ = std::make_shared<const Progresses*>(this);
    progress.game_ = self_;
}

void Progresses::adopt_all() {
    for (auto& [name, progress] : *this) adopt(progress);
}

Progress& Progresses::operator[](std::string_view name) {
    auto found = find(name);
    if (found == end()) found = emplace(name, Progress()).first;
    adopt(found->second);
    return found->second;
}

Progresses Progresses::from_json(std::string_view text, Match match) {
    Progresses loaded;
    for (const auto& [name, part] : save::split_game(text)) {
        try {
            loaded[name] = Progress::from_json(part, match);
        } catch (const SaveError& error) {
            throw SaveError(std::string(error.what()) + " That is in script '" + save::brief(name) + "'.");
        }
    }
    return loaded;
}

std::string Progresses::to_json() const {
    std::string text = R"({"format":")" + std::string(save::game_format_name) + R"(","version":)" +
                       std::to_string(Progress::format_version) + R"(,"scripts":{)";
    std::vector<std::shared_ptr<save::Script>> running;
    for (const auto& [name, progress] : *this) {
        if (!save::is_utf8(name)) throw SaveError("weft: the name of a script is not valid UTF-8.");
        if (progress.script_ != nullptr) require_quiet(*running.emplace_back(progress.script_));
        if (text.back() != '{') text += ',';
        save::append_quoted(text, name);
        text.append(":").append(progress.script_ != nullptr ? write_for_game(*progress.script_)
                                                            : write(save::Script()));
    }
    if (text.append("}}").size() > save::most_bytes)
        throw SaveError("weft: these saves would be over 64 MiB, and could not be loaded.");
    for (const std::shared_ptr<save::Script>& script : running) report_losses(*script);
    return text;
}

bool Progresses::can_save() const {
    return std::ranges::all_of(*this, [](const auto& each) { return each.second.can_save(); });
}

}  // namespace weft
