#include "edges/save/record.hpp"

#include <weft/edges/progress.hpp>

#include <algorithm>

namespace weft {

using detail::save::Entry;
using detail::save::Node;
using detail::save::Script;

Progress::Progress(const Progress& other) {
    if (other.script_ != nullptr) script_ = detail::save::read(other.to_json());
}

const std::shared_ptr<Script>& Progress::state() {
    if (script_ == nullptr) script_ = std::make_shared<Script>();
    return script_;
}

Progress Progress::from_json(std::string_view text) {
    Progress loaded;
    loaded.script_ = detail::save::read(text);
    return loaded;
}

std::string Progress::to_json() const { return script_ != nullptr ? write(*script_) : write(Script()); }

bool Progress::is_done() const noexcept { return script_ != nullptr && script_->root->done != 0; }

std::vector<std::string> Progress::positions() const {
    std::vector<std::string> paths;
    if (script_ == nullptr || script_->root->open == nullptr) return paths;
    const auto counts = [this](const Entry& entry) {
        return entry.open != nullptr && (entry.open->is_running || !script_->is_running());
    };
    for_each_entry(*script_->root->open, [&](const Node& /*within*/, const Entry& entry) {
        if (!counts(entry)) return false;
        const bool is_innermost =
            std::ranges::none_of(entry.open->entries, [&](const auto& inner) { return counts(*inner); });
        if (is_innermost) paths.push_back(entry.open->path());
        return true;
    });
    return paths;
}

std::vector<std::string> Progress::unused() const {
    if (script_ == nullptr) return {};
    std::vector<std::string> paths = script_->forgotten_unused;
    if (script_->root->open != nullptr) list_unused(*script_->root->open, paths);
    return paths;
}

}  // namespace weft
