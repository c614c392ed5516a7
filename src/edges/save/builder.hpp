#pragma once

#include "edges/save/record.hpp"

namespace weft::detail::save {

// One element of a save's "steps", as it was read.
struct StepFields {
    std::optional<std::string> name;
    std::optional<std::uint64_t> in;
    std::uint64_t done = 0;
    std::uint64_t value_count = 0;
    Entry values{""};  // left empty in a dry run
    bool under_way = false;
    std::string state;
    std::optional<Timer::Kind> timer;
    std::optional<ClockId> clock;
    double amount = 0;
    std::uint64_t order = 0;
};

// Checks the steps of a save, in order, and puts them together. A dry run keeps only a few bytes for each.
class Builder {
public:
    explicit Builder(bool is_dry_run) : script(std::make_shared<Script>()), is_dry_run_(is_dry_run) {
        constexpr std::size_t usual_steps = 16;
        depths_.reserve(usual_steps);
        nodes_.reserve(usual_steps);
    }

    // Gives what is wrong with it, or null.
    const char* add(StepFields& step);

    const std::shared_ptr<Script> script;

private:
    bool is_dry_run_;
    std::vector<std::uint16_t> depths_;         // of each step so far that is under way; 0 for the others
    std::vector<std::shared_ptr<Node>> nodes_;  // the same, or null
};

}  // namespace weft::detail::save
