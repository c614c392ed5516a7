// A first draft is exact, or is told the line to change.

#include "save/saving.hpp"

#include <mutex>

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(first_drafts, Saving)

BOOST_AUTO_TEST_CASE(a_save_reports_once_each_line_at_which_a_load_would_lose_something) {
    double door = 0;
    Signal<int> hit;
    const auto fade = [] {
        const OnExit exit([] {
            const Shield shield;
            step("fade", 9.0);
        });
        wait_for_ever();
    };
    const std::pair<std::function<void()>, const char*> drafts[] = {
        {[] { yield_(9.0); }, "starts it again"},
        {[&] { tween(door, 90, 9); }, "starts it again"},
        {[] { with_timeout(9, [] { step("wait", 20.0); }); }, "starts it again"},
        {[&] { step("lever", [&] { start_coroutine([&] { tween(door, 90, 9); }); }), step("look", 9.0); },
         "loses it"},
        {[&] { race(fade, [] { step("closing", 1); }); }, "leaves the rest of it out"},
        {[&] {
             const auto hits = hit.subscribe();
             step("look", 9.0);
         },
         "unread values"},
    };
    for (const auto& [draft, report] : drafts) {
        progress = {};
        play(draft);
        hit.emit(1);
        tick(2);
        BOOST_TEST(progress.to_json() == progress.to_json());
        const std::string reports = take_reports();
        BOOST_TEST((has(reports, report) && has(reports, "reports_test.cpp:") &&
                    std::ranges::count(reports, '\n') == 1),
                   reports);
        scheduler.stop_all_coroutines();
    }
}

BOOST_AUTO_TEST_CASE(waits_that_lose_nothing_and_losses_that_are_meant_are_not_reported) {
    Event never;
    Signal<int> hit;
    std::optional<Subscription<int>> member;
    play([&] {
        member = hit.subscribe();
        step("sparkle", [] { start_coroutine(unsaved([] { yield_(9.0); })); });
        when_all(
            never, [] { step_with_timeout("limit", 9, [] { step("wait", 9.0); }); },
            unsaved([] { yield_(9.0); }), WaitUntil{[] { return false; }}, wait_for_ever);
    });
    hit.emit(1);
    tick();
    BOOST_TEST((!progress.to_json().empty() && take_reports().empty()));
    scheduler.stop_all_coroutines();
}

BOOST_AUTO_TEST_CASE(a_whole_game_is_one_text_and_a_script_that_nobody_runs_again_is_reported) {
    Progresses saves;
    const auto start = [&](const char* name) {
        return start_coroutine([&saves, name] { saves[name].run([] { step("work", 9.0); }); });
    };
    for (const char* name : {"hero", "the \"smith\""}) start(name);
    start("in another room").stop();
    const std::string text = saves.to_json();
    scheduler.stop_all_coroutines();
    saves = Progresses::from_json("\xef\xbb\xbf" + nlohmann::json::parse(text).dump(2));
    BOOST_TEST(saves.to_json() == text);
    start("hero");
    tick(3);
    BOOST_TEST(reported_once("script 'the \"smith\"' was running"));
    scheduler.stop_all_coroutines();

    const auto refusal = [](const std::string& damaged) -> std::string {
        try {
            return Progresses::from_json(damaged).to_json();
        } catch (const SaveError& error) {
            return error.what();
        }
    };
    BOOST_TEST(has(refusal(text.substr(0, text.size() - 1)), "cut short"));
    BOOST_TEST(has(refusal(Progress().to_json()), "not a save of a Progresses"));
    BOOST_TEST(
        has(refusal(R"({"format":"weft-saves","version":3,"scripts":{"a":1}})"), "an object for each"));
    BOOST_TEST(has(refusal(R"({"format":"weft-saves","version":3,"scripts":{"a":{}}})"), "script 'a'"));
}

BOOST_AUTO_TEST_CASE(a_loading_names_the_step_before_which_the_world_has_changed_for_good) {
    int gold = 100;
    bool has_bars = false;
    const auto script = [&] {
        has_bars = true;
        step("a", 1);
        has_bars = false;
        step("b", 1);
        if (gold > 50) gold -= 30;
        step("c", 9.0);
    };
    play(script);
    tick(2);
    for (const bool is_changed : {true, false}) {
        const std::string text = progress.to_json();
        running.stop();
        progress = Progress::from_json(text);
        {
            const Loading loading(
                scheduler, [&] { return "gold " + std::to_string(gold) + (has_bars ? ", bars" : ""); });
            play(script);
        }
        if (is_changed) BOOST_TEST(reported_once("from 'gold 70' to 'gold 40', before step 'c'"));
        BOOST_TEST(take_reports() == "");
    }
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_save_that_a_paused_script_holds_up_says_so_and_comes_later) {
    Signal<int> confirm;
    play([&] { step("line", [&] { confirm.next(); }), step("rest", 9.0); });
    confirm.emit(1);
    bool is_saved = false;
    save_when_quiet(scheduler, [&] { is_saved = true; });
    running.pause();
    tick(3);
    BOOST_TEST((!is_saved && reported_once("in step 'line'")));
    running.resume();
    tick();
    BOOST_TEST(is_saved);
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_script_that_finds_its_lock_taken_by_a_live_one_queues_for_it) {
    Mutex box;
    Semaphore stage(1);
    const std::pair<std::function<void()>, std::function<void()>> locks[] = {
        {[&] { box.lock(); }, [&] { box.unlock(); }}, {[&] { stage.acquire(); }, [&] { stage.release(); }}};
    for (const auto& lock : locks) {
        const auto say = [&](const char* word) {
            lock.first();
            const OnExit unlock(lock.second);
            step(word, [&] { note(word); });
            step("read", 10);
            step("close", [&] { note("closed"); });
        };
        progress = {};
        play([&] { say("baker"); });
        tick(4);
        running.stop();
        start_coroutine(say, "radio");
        const std::uint64_t began = frame();
        play([&] { say("baker"); });
        start_coroutine(say, "late");
        tick(2);
        BOOST_TEST(Progress::from_json(progress.to_json()).positions() == Paths{"read"});
        BOOST_TEST(finish(running) - began == 16U);
        tick(10);
        BOOST_TEST(take_log() == "baker radio closed closed late closed");
    }
}

BOOST_AUTO_TEST_CASE(a_local_channel_delivers_each_item_once_whatever_lies_between_the_sends) {
    for (const std::size_t capacity : {0U, 1U, 4U}) {
        const auto waves = [capacity](std::vector<int>& spawned) {
            Channel<int> queue(capacity);
            const auto send = [&] {
                for (const int enemy : {1, 1, 2, 1, 1}) enemy == 2 ? yield_() : void(), queue.send(enemy);
                step("sent", 2);
                queue.send(3);
                queue.close();
            };
            when_all(send, [&] {
                while (const auto enemy = step("next", queue))
                    step("spawn", [&] { spawned.push_back(*enemy); }), step("rest", *enemy);
            });
        };
        BOOST_TEST(check_saves(std::vector<int>(), waves) > 8U);
    }
}

BOOST_AUTO_TEST_CASE(a_step_tween_writes_when_a_tween_does_and_keeps_its_length_and_its_outcome) {
    double x = 0, y = 0;
    start_coroutine([&] {
        for (;; yield_()) BOOST_TEST(std::abs(x - y) < 1e-9);
    });
    start_coroutine([&] { tween(y, 60, 1); });
    const auto script = [&] {
        note(step_tween("move", x, 60, (60 - x) / 60) ? "arrived" : "taken"), step("rest", 9.0);
    };
    play(script);
    tick(20);
    reload(script);
    tick(41);
    BOOST_TEST(take_log() == "arrived");
    scheduler.stop_all_coroutines();

    progress = {};
    x = 0;
    play(script);
    start_coroutine([&] { tween(x, 5, 0); });
    tick(61);
    reload(script);
    BOOST_TEST((take_log() == "taken taken" && x == 5));
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_flipped_bit_in_any_key_is_refused) {
    double x = 0;
    play([&] {
        repeat("waves", 0, [&](int& wave) {
            when_all([&] { step_tween("move", x, wave, 0.5); },
                     [] { remember("loot", 1), step("rest", 0.1), step("rest", 0.5); });
            return ++wave < 3;
        });
    });
    tick(10);
    const std::string text = progress.to_json();
    running.stop();
    for (std::size_t end = text.find("\":"); end != std::string::npos; end = text.find("\":", end + 1)) {
        std::string damaged = text;
        damaged[end - 1] ^= 1;
        BOOST_CHECK_THROW(static_cast<void>(Progress::from_json(damaged)), SaveError);
    }
}

BOOST_AUTO_TEST_SUITE_END()
