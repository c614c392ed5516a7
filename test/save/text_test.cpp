// The files in version-N/ were written by the first release of that format. Every later one must load them:
// never edit them.

#include "support/fixture.hpp"

#include <weft/save.hpp>

#include <fstream>
#include <mutex>
#include <random>

using namespace weft;
using namespace weft::test;
using nlohmann::json;

namespace {

std::string read_file(const char* name) {
    std::ifstream file(name, std::ios::binary);
    BOOST_TEST_REQUIRE(file.is_open());
    return {std::istreambuf_iterator<char>(file), {}};
}

struct LoadingText : Fixture {
    std::optional<std::string> quest() {
        step("intro", [&] { note("intro"); });
        for (int turn = 0; turn < 2; ++turn) note(step("haggle", [] { return json(); }).dump());
        repeat("fight", 0, [&](int& round) {
            when_all([&] { step("wave", WaitForSeconds<UnscaledTime>(9)), mark("wave"); },
                     [&] { step("drum", 99), step("drum", 99), mark("drum"); },
                     [&] { step_over("fade", 1, [](double) {}), mark("fade"); });
            return ++round < 3;
        });
        return "won";
    }

    void crowd() {
        try {
            step("ferry", [] { throw std::out_of_range("too poor"); });
        } catch (const std::out_of_range& error) {
            note(error.what());
        }
        note("race " + std::to_string(race([] { step("slow", 99); }, [] { step("quick", 1); })));
        const Coroutine<> idler = start_coroutine([] { step("idle", 99); });
        step("dismiss", [&] { idler.stop(); });
        Mutex box;
        when_all([&] { mark("heard " + std::to_string(step("listen", menu))); },
                 [&] {
                     step("first", [&] {
                         const std::scoped_lock mine(box);
                         step("hold", 2), mark("due");
                     });
                 },
                 [&] {
                     const std::scoped_lock mine(box);
                     step("second", [&] { mark("second"); });
                 },
                 [&] { step_tween("glide", height, 3, 3 * dt), mark("glided"); },
                 [] { step("leave", [] { yield_break(); }); });
    }

    void post() {
        Channel<int> letters(1);
        step("sort", [&] { note("sorted"); });
        const Coroutine<> idler = start_coroutine([] { step("idle", 99); });
        step("dismiss", [&] { idler.stop(); });
        yield_(), letters.send(7);
        step("walk", 4), mark("read " + std::to_string(step("read", letters).value()));
    }

    Signal<int> menu;
    double height = 0;

    std::string play(std::string_view text) {
        Fixture fresh;
        Progress progress = Progress::from_json(text);
        fresh.run([&] { note(progress.run([&] { return quest(); }).value()); });
        return take_log();
    }

    const std::string old = read_file("version-1/in-mid-quest.json");
    const std::string saved = read_file("version-2/in-mid-quest.json");
    const std::string rest =
        "{\"fee\":40,\"with\":\"Zo\xc3\xab\"} {\"fee\":2.5,\"with\":\"\"} fade@15 drum@30 wave@30 won";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(saved_text, LoadingText)

BOOST_AUTO_TEST_CASE(saves_of_version_1_play_as_they_did_also_after_being_saved_again) {
    BOOST_TEST(play(old) == rest);
    BOOST_TEST(play(Progress::from_json(old).to_json()) == rest);
    BOOST_TEST(play(read_file("version-1/done.json")) == "won");

    Progress progress = Progress::from_json(old);
    const Coroutine<> script = start_coroutine([&] { progress.run([&] { return quest(); }); });
    tick(10);
    script.stop();
    take_log();
    BOOST_TEST(play(progress.to_json()).ends_with("fade@5 drum@20 wave@20 won"));
}

BOOST_AUTO_TEST_CASE(a_timeout_and_a_signal_of_version_1_keep_their_meaning) {
    Progress progress = Progress::from_json(read_file("version-1/in-timed-choice.json"));
    run([&] {
        progress.run([&] {
            step("greet", menu);
            mark(step_with_timeout("choose", 5, [&] { step("ask", [&] { note("asked"); }), yield_(menu); })
                     ? "chosen"
                     : "late");
        });
    });
    BOOST_TEST(take_log() == "late@240");
}

BOOST_AUTO_TEST_CASE(saves_of_version_2_load_and_are_written_back_whole) {
    const auto as_version_3 = [](std::string text) { return text.replace(text.find(":2,"), 3, ":3,"); };
    BOOST_TEST(play(saved) == rest);
    BOOST_TEST(Progress::from_json(saved).to_json() + '\n' == as_version_3(saved));

    const std::string crowded = read_file("version-2/in-mid-frame.json");
    Progress progress = Progress::from_json(crowded);
    BOOST_TEST(progress.to_json() + '\n' == as_version_3(crowded));
    run([&] { progress.run([&] { crowd(); }); });
    BOOST_TEST(take_log() == "too poor race 1 heard 7@0 due@0 second@0 glided@1");
}

BOOST_AUTO_TEST_CASE(a_game_of_version_3_loads_and_is_written_back_as_it_was) {
    const std::string text = read_file("version-3/two-scripts.json");
    Progresses saves = Progresses::from_json(text);
    BOOST_TEST(saves.to_json() + '\n' == text);
    saves["post"].forget("sort");  // It has had this one, and has taken a step of that name since.
    {
        const Loading loading(scheduler);
        start_coroutine([&] { saves["post"].run([&] { post(); }); });
        start_coroutine([&] { saves["quest"].run([&] { return quest(); }); });
    }
    tick(4);
    BOOST_TEST(take_log() == "null null read 7@2");
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(a_save_that_an_editor_or_windows_has_rewritten_loads_the_same) {
    std::string rewritten = "\xef\xbb\xbf";
    for (const char c : json::parse(saved).dump(1, '\t', true) + '\n')
        c == '\n' ? rewritten += "\r\n" : rewritten += c;
    BOOST_TEST(play(rewritten) == rest);
    const auto reloaded = [](const char* text) { return Progress::from_json(text).to_json(); };
    BOOST_TEST(
        reloaded(
            R"({"steps":[{"values":[{"b":1,"a":2}],"done":1,"name":"x"}],"version":1,"format":"weft-save"})") ==
        reloaded(
            R"({"format":"weft-save","version":1,"steps":[{"name":"x","done":1,"values":[{"a":2,"b":1}]}]})"));
}

BOOST_AUTO_TEST_CASE(bad_text_is_refused_with_its_cause) {
    const std::string ours = R"({"format":"weft-save","version":1,"steps":)";
    std::string too_many = ours + R"([{"name":"","under_way":true})";
    for (int step = 0; step != 420'000; ++step)
        too_many += R"(,{"under_way":true,"name":")" + std::to_string(step) + "\"}";
    const std::pair<std::string, const char*> cases[] = {
        {"", "empty"},
        {"[1]", "not a save of weft's"},
        {R"({"steps":[]})", "not a save of weft's"},
        {R"({"steps":7,"version":4,"format":"weft-save"})", "newer format, version 4"},
        {R"({"steps":[],"version":"1","format":"weft-save"})", "without quotes"},
        {ours + R"([{"name":"a","under_way":true,"seconds":1,"clock":"moon"}]})",
         "step 'a' has the unknown clock 'moon'"},
        {ours + R"([{"name":"a","turns":"00000000010000"}]})", "another version"},
        {R"({"format":"weft-save","version":2,"steps":[{"name":"a","turns":"1+2"}]})", "damaged turns"},
        {too_many + "]}", "too many steps"},
        {saved + "x", "not valid JSON"},
        {saved + '\0', "NUL"},
        {std::string(std::size_t{64} << 20, ' ') + saved, "64 MiB"},
        {ours + std::string(9999, '['), "256 deep"},
        {ours + R"([{"name":"a"},{"name":"a"}]})", "same name"},
        {ours + R"([{"name":"a","in":0,"under_way":true}]})", "does not come before"},
        {ours + R"([{"name":"a","done":2,"values":[1]}]})", "one value for each"},
        {ours + R"([{"name":"a","under_way":true,"t":2}]})", "out of range"},
        {ours + R"([],"resumed":281474976710656})", "\"resumed\" is out of range"},
        {ours + R"([{"name":"a","done":1e999}]})", "too large"},
        {ours + R"([{"name":"a","values":[)" + std::string(300'000, '1'), "cut short"},
    };
    for (const auto& [text, cause] : cases) {
        BOOST_TEST_CONTEXT(cause) {
            BOOST_CHECK_EXCEPTION(static_cast<void>(Progress::from_json(text)), SaveError, says(cause));
        }
    }
    for (std::size_t size = 1; size + 1 < saved.size(); ++size) {
        BOOST_CHECK_EXCEPTION(static_cast<void>(Progress::from_json(saved.substr(0, size))), SaveError,
                              says("cut short"));
    }
}

// WEFT_SAVE_FUZZ=N tries more.
BOOST_AUTO_TEST_CASE(a_damaged_save_is_refused_or_runs_and_saves_again) {
    const char* wanted = std::getenv("WEFT_SAVE_FUZZ");
    const unsigned long count = wanted != nullptr ? std::stoul(wanted) : sanitized ? 1000 : 10'000;
    const std::string_view pieces[] = {"{",          "}",
                                       "[",          "]",
                                       ",",          "\"",
                                       "-",          "9",
                                       "1e308",      "null",
                                       "true",       "0.5",
                                       "[[]]",       "9007199254740992",
                                       "\\u0000",    "\xff",
                                       R"("in":3,)", R"("values":[0],)"};
    const std::string crowded = read_file("version-2/in-mid-frame.json");
    std::mt19937 random(1);
    unsigned long loaded = 0;
    for (unsigned long n = 0; n != count; ++n) {
        const std::string& whole = n % 3 == 0 ? old : n % 3 == 1 ? saved : crowded;
        std::string text = whole;
        for (auto changes = 1 + random() % 2; changes != 0; --changes) {
            const std::string piece(random() % 4 != 0 ? pieces[random() % std::size(pieces)]
                                                      : whole.substr(random() % whole.size(), random() % 30));
            const std::size_t at = random() % text.size();
            text.replace(at, random() % 3, piece);
        }
        Progress progress;
        try {
            progress = Progress::from_json(text);
        } catch (const SaveError&) {
            continue;
        }
        ++loaded;
        const auto script = start_coroutine([&] {
            try {
                n % 3 != 2 ? static_cast<void>(progress.run([&] { return quest(); }))
                           : progress.run([&] { crowd(); });
            } catch (const std::exception&) {  // It may have been saved as any step's outcome.
            }
        });
        tick(2);
        const std::string again = progress.to_json();
        BOOST_TEST_REQUIRE(Progress::from_json(again).to_json() == again, text);
        script.stop();
        scheduler.stop_all_coroutines();
        static_cast<void>(take_reports());
    }
    BOOST_TEST(loaded > count / 20);
}

BOOST_AUTO_TEST_SUITE_END()
