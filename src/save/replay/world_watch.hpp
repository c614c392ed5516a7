#pragma once

#include "save/text/values.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

namespace weft::detail::save {

// Finds where catching up has changed the game's world. A change that is undone before the end does not
// count.
class WorldWatch {
public:
    explicit WorldWatch(std::function<std::string()> world) noexcept : world_(std::move(world)) {}

    // `place` says where a script is, and is called only if the world has changed.
    void look(const std::function<std::string()>& place) {
        std::string now = world_();
        if (!before_) before_ = now_ = now;
        if (now == now_) return;
        now_ = std::move(now);
        if (now_ == *before_) return places_.clear();
        if (places_.size() != most_places) places_.push_back(place());
    }
    // For a change that is meant.
    void accept() {
        if (places_.empty()) before_.reset();
    }

    // Empty if the world is as it was.
    [[nodiscard]] std::string complaint() const {
        if (places_.empty()) return {};
        const auto at =
            static_cast<std::size_t>(std::ranges::mismatch(*before_, now_).in1 - before_->begin());
        std::string text = "loading has changed the world, from '" + excerpt(*before_, at) + "' to '" +
                           excerpt(now_, at) + "'";
        for (const std::string& place : places_) text.append(", ") += place;
        return text +
               ". Code outside a finished step runs again, so an effect needs a step of its own that does "
               "not wait.";
    }

private:
    static constexpr std::size_t most_places = 4;

    static std::string excerpt(std::string_view text, std::size_t at) {
        std::size_t start = at - std::min<std::size_t>(at, 24);
        while (start != 0 && (static_cast<unsigned char>(text[start]) & 0xc0U) == 0x80) --start;
        return brief(text.substr(start));
    }

    std::function<std::string()> world_;
    std::optional<std::string> before_;
    std::string now_;
    std::vector<std::string> places_;  // at which it has changed since it last was as before
};

}  // namespace weft::detail::save
