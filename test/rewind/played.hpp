#pragma once

// The libraries lie in the working directory.

#include "rewind/types.hpp"
#include "support/child_process.hpp"
#include "support/fixture.hpp"

#include <weft/rewind.hpp>

namespace weft::test {

using Sim = Simulation<Input, Effect, View>;

// A simulation, with all that it has confirmed.
struct Played {
    explicit Played(const char* library = "libprobe.so")
        : sim(library, {[this](const ErrorReport& report) {
                  log += report.coroutine_name + ": " + report.message + "; ";
              }}) {}

    void step(Command command = Command::None, std::uint64_t number = 0, std::uint64_t* host = nullptr) {
        sim.step({number, command, host}, dt);
    }
    std::string confirm(std::uint64_t frame) {
        sim.confirm(frame, [this](const Effect& effect) {
            log += std::to_string(effect.value) + "@" + std::to_string(effect.frame) + " ";
        });
        return std::exchange(log, {});
    }
    // What is cancelled has a minus before it.
    std::string predict() {
        const auto note = [this](const Effect& effect) {
            log += std::to_string(effect.value) + "@" + std::to_string(effect.frame + 1) + " ";
        };
        sim.predict(note, [&](const Effect& effect) { log += '-', note(effect); });
        return std::exchange(log, {});
    }
    Checkpoint save() const {
        Checkpoint checkpoint;
        sim.save(checkpoint);
        return checkpoint;
    }

    std::string log;
    Sim sim;
};

template <class Thrown = UsageError>
std::string refusal(const auto& action) {
    try {
        action();
    } catch (const Thrown& error) {
        return error.what();
    }
    return "nothing was thrown";
}

inline boost::test_tools::predicate_result has(const std::string& text, std::string_view part) {
    boost::test_tools::predicate_result result(text.find(part) != text.npos);
    result.message() << text;
    return result;
}

}  // namespace weft::test
