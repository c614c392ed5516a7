// WEFT_MODEL_CHECK="COUNT [SEED]" sets how many programs each test runs, and which.

#include "model/trace.hpp"
#include "support/fixture.hpp"
#include "support/threads.hpp"

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <sstream>

namespace weft::model {

void on_another_thread(const std::function<void()>& action) { test::on_another_thread(action); }

namespace {

rc::Gen<Program> programs(Language language) {
    return [language](rc::Random random, int /*size*/) {
        return rc::shrinkable::shrinkRecur(generate(random.next(), language), [](const Program& program) {
            return rc::seq::fromContainer(simplifications(program));
        });
    };
}

const Program* running = nullptr;

[[noreturn]] void give_up(const char* reason) {
    std::cerr << "this program " << reason << ":\n" << *running << std::flush;
    std::_Exit(EXIT_FAILURE);
}

// A fault that ends the process, or hangs it, still shows its program.
Trace run_watched(const Program& program) {
    running = &program;
    const auto usual = std::signal(SIGABRT, [](int /*signal*/) { give_up("aborted"); });
    static_cast<void>(std::signal(SIGALRM, [](int /*signal*/) { give_up("did not end"); }));
    alarm(120);
    Trace trace = run_on_library(program);
    alarm(0);
    static_cast<void>(std::signal(SIGABRT, usual));
    return trace;
}

template <class Property>
void check(int usual_count, Property property) {
    rc::detail::TestParams parameters;
    parameters.maxSuccess = test::sanitized ? usual_count / 20 : usual_count;
    parameters.seed = 1;
    if (const char* setting = std::getenv("WEFT_MODEL_CHECK")) {
        std::istringstream in(setting);
        const bool understood = in >> parameters.maxSuccess && (in.eof() || in >> parameters.seed);
        BOOST_TEST_REQUIRE((understood && parameters.maxSuccess > 0),
                           "WEFT_MODEL_CHECK must be \"COUNT [SEED]\"");
    }
    rc::detail::TestListenerAdapter silent;
    const auto result =
        rc::detail::checkProperty(rc::detail::toProperty(property), {}, parameters, silent, {});
    std::ostringstream message;
    printResultMessage(result, message);
    BOOST_TEST(result.template is<rc::detail::SuccessResult>(),
               "seed " << parameters.seed << ": " << message.str());
}

// Empty if there is none. Values are those of Thrown, Status, or the phases in their order.
std::string first_difference(const Trace& library, const Trace& model) {
    const auto [ours, theirs] = std::ranges::mismatch(library.entries, model.entries);
    if (ours == library.entries.end() && theirs == model.entries.end()) return {};
    std::ostringstream out;
    const auto print = [&](const char* who, auto first, auto end, std::ptrdiff_t most) {
        for (; first != end && most-- != 0; ++first) {
            out << who << "frame " << first->frame << ", line " << first->line << ": " << first->what << ' '
                << first->value << '\n';
        }
    };
    print("both:    ", ours - std::min<std::ptrdiff_t>(ours - library.entries.begin(), 6), ours, 6);
    print("library: ", ours, library.entries.end(), 4);
    print("model:   ", theirs, model.entries.end(), 4);
    return out.str();
}

BOOST_AUTO_TEST_CASE(generated_programs_do_what_the_reference_model_does) {
    check(15000, [] {
        const Program program = *programs(Language::Modelled);
        const Trace library = run_watched(program);
        const std::string faults = library.broken_rules + first_difference(library, run_on_model(program));
        if (!faults.empty()) RC_FAIL(faults);
    });
}

BOOST_AUTO_TEST_CASE(programs_of_the_whole_interface_break_no_rule) {
    check(15000, [] {
        const Trace library = run_watched(*programs(Language::Whole));
        if (!library.broken_rules.empty()) RC_FAIL(library.broken_rules);
    });
}

}  // namespace
}  // namespace weft::model
