// What a patch says about the saves of earlier builds.

#include "save/saving.hpp"

using namespace weft;
using namespace weft::test;

BOOST_FIXTURE_TEST_SUITE(patches, Saving)

BOOST_AUTO_TEST_CASE(a_shortened_loop_is_cut_once_and_never_in_the_new_builds_own_saves) {
    const auto coins = [this](int turns) {
        return [this, turns] {
            for (int n = 0; n < turns; ++n) step("gap", 2), effect("coin");
            step("rest", 9.0);
        };
    };
    for (const std::size_t kept : {0U, 2U}) {
        progress = {};
        const auto load_patched = [&] {
            const std::string text = progress.to_json();
            running.stop();
            progress = Progress::from_json(text);
            for (const char* path : {"gap", "coin"}) progress.forget(path, kept);
            play(coins(2));
        };
        if (kept != 0) play(coins(3)), tick(7), take_log();
        for (int frame = 0; frame < 6; ++frame) load_patched(), tick();
        BOOST_TEST(std::ranges::count(take_log(), '@') == (kept != 0 ? 0 : 2));
        BOOST_TEST(progress.positions() == Paths{"rest"});
    }
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_new_step_in_the_past_is_reported_unless_the_patch_says_what_to_do) {
    const auto patched = [this] {
        step("a", 1);
        step("gift", [&] { note("wrap"), step("pause", 5.0), step("give", [&] { note("give"); }); });
        step("rest", 9.0);
    };
    play([] { step("a", 1), step("rest", 9.0); });
    tick(2);
    const std::string old = progress.to_json();
    const auto load = [&](const std::string& text, std::optional<Added> how) {
        running.stop();
        progress = Progress::from_json(text);
        if (how) progress.added("gift", *how);
        play(patched);
        BOOST_TEST(progress.positions() == Paths{"rest"});
    };
    load(old, Added::PassOver);
    BOOST_TEST((take_log() + take_reports()) == "");
    load(old, Added::Run);
    load(progress.to_json(), Added::Run);
    BOOST_TEST((take_log() + take_reports()) == "wrap give");
    load(old, std::nullopt);
    BOOST_TEST((reported_once("passed over step 'gift'") && take_log().empty()));
    running.stop();
}

BOOST_AUTO_TEST_CASE(a_stopped_child_that_cannot_be_told_from_its_neighbour_is_refused) {
    const auto scene = [](int before, bool rains) {
        return [=] {
            Owner scope;
            for (int n = 0; n < before; ++n) scope.start_coroutine(wait_for_ever);
            const Coroutine<> rain = rains ? scope.start_coroutine(wait_for_ever) : Coroutine<>();
            scope.start_coroutine(wait_for_ever);
            step("clear up", [&] { rain.stop(); });
            step("calm", 9.0);
        };
    };
    play(scene(0, true));
    tick();
    reload(scene(0, true));
    BOOST_TEST(scheduler.coroutine_count() == 2U);
    BOOST_TEST(has(refusal_of(scene(1, true)), "starts other children"));
    BOOST_TEST(has(refusal_of(scene(0, false)), "starts other children"));
}

BOOST_AUTO_TEST_CASE(a_value_that_would_be_rounded_is_refused) {
    play([] { remember("x", 0.1), step("rest", 9.0); });
    BOOST_TEST(has(refusal_of([] { remember("x", 0.1F), step("rest", 9.0); }), "would come back as"));
    progress = {};
    play([] { remember("x", (std::int64_t{1} << 53) + 1), step("rest", 9.0); });
    BOOST_TEST(has(refusal_of([] { remember("x", 0.0), step("rest", 9.0); }), "would come back as"));
}

BOOST_AUTO_TEST_CASE(check_saves_plays_an_older_builds_save_to_the_end) {
    play([] { step("pay", [] {}), step("wait", 5); });
    tick(2);
    const std::string old = progress.to_json();
    running.stop();
    const auto patched = [](int& gold) {
        step("hand over", [&] { gold -= 9; }), step("wait", 5), step("tip", [&] { --gold; });
    };
    BOOST_CHECK_EXCEPTION(check_saves(1, patched, {.from = old}), SaveError, says("step 'pay'"));
    const auto patch = [](Progresses& saves) { saves[""].rename("pay", "hand over"); };
    BOOST_TEST(check_saves(1, patched, {.from = old, .patch = patch}) == 4U);
}

BOOST_AUTO_TEST_SUITE_END()
