#pragma once

#include "support/fixture.hpp"

#include <weft/save.hpp>

#include <nlohmann/json.hpp>

namespace weft::test {

using Paths = std::vector<std::string>;

struct Saving : Fixture {
    template <class F>
    Coroutine<> play(F script) {
        // Under a sanitizer, a copy of the deepest JSON needs more than the usual stack.
        return running = start_coroutine({.stack_size = 2 << 20}, [this, script] { progress.run(script); });
    }
    // Quits, and loads.
    template <class F>
    Coroutine<> reload(F script, Match match = Match::InOrder) {
        const std::string text = progress.to_json();
        running.stop();
        progress = Progress::from_json(text, match);
        return play(script);
    }
    void effect(const char* word) {
        step(word, [&] { mark(word); });
    }
    // Loads, and requires a refusal that has changed nothing. Gives its message.
    template <class F>
    std::string refusal_of(F script) {
        const std::string text = progress.to_json();
        running.stop();
        take_log();
        progress = Progress::from_json(text);
        const std::size_t coroutines = scheduler.coroutine_count();
        try {
            play(script).value();
        } catch (const SaveError& error) {
            BOOST_TEST(progress.to_json() == text);
            BOOST_TEST((take_log().empty() && progress.passed_over().empty() &&
                        scheduler.coroutine_count() == coroutines));
            return error.what();
        }
        return "it was not refused";
    }

    Progress progress;
    Coroutine<> running;
};

inline boost::test_tools::predicate_result has(const std::string& text, std::string_view part) {
    boost::test_tools::predicate_result result(text.find(part) != std::string::npos);
    result.message() << "it was: " << text;
    return result;
}

}  // namespace weft::test
