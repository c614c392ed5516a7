#include "support/fixture.hpp"

#include <nlohmann/json.hpp>

#include <iomanip>
#include <sstream>

namespace weft::test {
namespace {

using nlohmann::json;

struct Traced : Fixture {
    void stop() {
        std::ostringstream out;
        out << std::hex << std::showpos << std::setw(40) << std::setfill('*');
        scheduler.stop_trace(out);
        trace = json::parse(out.str());
    }

    // Each span's name, followed by those inside it in brackets.
    [[nodiscard]] std::string outline() const {
        struct Span {
            double start;
            std::string text;
        };
        std::vector<Span> done;
        for (const json& event : trace.at("traceEvents")) {  // They are in the order in which they ended.
            BOOST_TEST((event.at("ph") == "X" && event.at("dur") >= 0));
            const double start = event.at("ts");
            std::string inside;
            for (; !done.empty() && done.back().start >= start; done.pop_back()) {
                inside.insert(0, done.back().text + (inside.empty() ? "" : " "));
            }
            const std::string name = event.at("name");
            done.push_back({start, inside.empty() ? name : name + "(" + inside + ")"});
        }
        std::string text;
        for (const Span& span : done) text += (text.empty() ? "" : " ") + span.text;
        return text;
    }

    void start_looper(const std::string& name) {
        scheduler.start_coroutine({name}, [] {
            for (;;) yield_();
        });
    }

    json trace;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(traces, Traced)

BOOST_AUTO_TEST_CASE(a_trace_nests_slices_in_phases_in_frames) {
    start_looper("old");
    scheduler.start_trace();
    scheduler.start_coroutine({"parent"}, [this] {
        yield_(WaitForLateUpdate{});
        start_looper("child");
    });
    tick(1, 0.02);
    stop();
    BOOST_TEST(outline() == "parent Frame(FixedUpdate Update(old) LateUpdate(parent(child)) EndOfFrame)");
    BOOST_TEST(trace["traceEvents"][0]["args"]["id"] == 2);
    BOOST_TEST(trace["traceEvents"].back()["args"]["frame"] == 1);
}

BOOST_AUTO_TEST_CASE(any_name_stays_text) {
    const std::string awkward =
        std::string("\"}],\\\n\t\x7f") + '\0' + "\xc3\xa9\xf0\x9f\x8e\xae" + std::string(999, 'x');
    const std::string bad = "\xef\xbf\xbd";
    scheduler.start_trace();
    scheduler.run(scheduler.add_phase(awkward));
    start_looper(awkward);
    start_looper("\xff|\xc0\x80|\xed\xa0\x80|\xf4\x90|\xe2\x82");
    start_looper("");
    stop();
    const json& events = trace["traceEvents"];
    BOOST_TEST(events.at(0)["name"].get<std::string>() == awkward);
    BOOST_TEST(events.at(1)["name"].get<std::string>() == awkward);
    const std::string two = bad + bad;
    BOOST_TEST(events.at(2)["name"].get<std::string>() ==
               bad + '|' + two + '|' + two + bad + '|' + two + '|' + two);
    BOOST_TEST(events.at(3)["name"].get<std::string>().find("trace_test.cpp:") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(only_the_last_events_are_kept) {
    BOOST_CHECK_THROW(scheduler.start_trace(0), std::invalid_argument);
    scheduler.start_trace(3);
    for (int index = 0; index < 100; ++index) start_looper(std::to_string(index));
    stop();
    BOOST_TEST(outline() == "97 98 99");
    BOOST_TEST(trace["otherData"]["dropped_events"] == 97);
}

BOOST_AUTO_TEST_CASE(a_coroutine_may_start_and_stop_a_trace) {
    start_looper("before");
    scheduler.start_coroutine({"tracer"}, [this] {
        yield_();
        scheduler.start_trace();
        yield_();
        stop();
        yield_();
    });
    start_looper("after");
    tick(4, 0.001);
    BOOST_TEST(outline() == "Frame(tracer after LateUpdate EndOfFrame) Frame(Update(before tracer))");
}

BOOST_AUTO_TEST_CASE(a_second_start_begins_afresh_and_a_stop_with_no_start_gives_an_empty_trace) {
    stop();
    BOOST_TEST(outline() == "");
    scheduler.start_trace();
    start_looper("dropped");
    scheduler.start_trace();
    start_looper("kept");
    stop();
    BOOST_TEST(outline() == "kept");
    tick();
    stop();
    BOOST_TEST(outline() == "");
    scheduler.start_trace();  // The scheduler is destroyed with this one under way.
}

BOOST_AUTO_TEST_CASE(a_stop_is_a_slice_and_a_dump_is_none) {
    start_looper("victim");
    scheduler.start_trace();
    std::ostringstream ignored;
    scheduler.dump(ignored);
    scheduler.stop_all_coroutines();
    stop();
    BOOST_TEST(outline() == "victim");
}

BOOST_AUTO_TEST_CASE(a_trace_outlives_the_name_of_a_file_in_a_plug_in) {
    std::string file = "a/plug-in/that/is/unloaded.cpp";
    scheduler.start_trace();
    start_coroutine([] {}, SourceLocation{file.c_str(), 7});
    std::ranges::fill(file, '?');
    stop();
    BOOST_TEST(outline().ends_with("unloaded.cpp:7"), outline());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
