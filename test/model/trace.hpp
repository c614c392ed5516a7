#pragma once

#include "model/program.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

namespace weft::model {

// What was thrown. The errors of `throw` statements are numbered from 1.
enum Thrown : int { Nothing = 0, Misuse = -1, Valueless = -2, Busy = -3, TimedOut = -4, StopOrBreak = -5 };

struct Entry {
    std::uint64_t frame;
    int line;  // 0 for the end of the program
    std::string_view what;
    int value;

    bool operator==(const Entry&) const = default;
};

struct Trace {
    // Reports count as made by the end of the outermost statement, in no particular order.
    void add_reports(std::uint64_t frame, int line) {
        std::ranges::sort(reports);
        for (const int error : reports) entries.push_back({frame, line, "on_error has got", error});
        reports.clear();
    }

    std::vector<Entry> entries;
    std::vector<int> reports;
    std::string broken_rules;  // those that the run checks by itself, a line for each
};

// Each user of the run on the library defines this.
void on_another_thread(const std::function<void()>& action);

Trace run_on_library(const Program& program);
Trace run_on_model(const Program& program);

}  // namespace weft::model
