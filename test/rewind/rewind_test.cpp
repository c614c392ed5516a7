// WEFT_REWIND_FRAMES=N plays more frames of each library.

#include "rewind/played.hpp"
#include "support/threads.hpp"

#include <fstream>

namespace weft::test {
namespace {

// Plays as rollback netcode does, beside a straight run: each frame is first guessed wrongly, and played
// again up to 8 times. Gives the last view, and all that was confirmed.
std::pair<View, std::string> compare_with_straight_run(const char* library, std::uint64_t frames) {
    if (const char* wanted = std::getenv("WEFT_REWIND_FRAMES"))
        frames = std::max<std::uint64_t>(frames, std::stoull(wanted));
    Played straight(library);
    Played rewound(library);
    std::array<Checkpoint, 9> ring;
    std::string confirmed;
    rewound.sim.save(ring[0]);
    for (std::uint64_t frame = 1; frame <= frames; ++frame) {
        straight.step(Command::None, scramble(frame));
        rewound.step(Command::None, scramble(~frame));
        const std::uint64_t depth = std::min(frame, 1 + scramble(frame * 3) % 8);
        rewound.sim.restore(ring[(frame - depth) % 9]);
        while (rewound.sim.frame() != frame) {
            rewound.step(Command::None, scramble(rewound.sim.frame() + 1));
            rewound.sim.save(ring[rewound.sim.frame() % 9]);
        }
        BOOST_TEST_REQUIRE((rewound.sim.view() == straight.sim.view()), "frame " << frame);
        const std::uint64_t settled = frame == frames ? frame : frame - std::min<std::uint64_t>(frame, 8);
        const std::string expected = straight.confirm(settled);
        BOOST_TEST_REQUIRE(rewound.confirm(settled) == expected, "frame " << frame);
        confirmed += expected;
    }
    return {rewound.sim.view(), confirmed};
}

std::size_t mapped_kib() {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * 4;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(rewinding)

BOOST_AUTO_TEST_CASE(scripts_play_as_in_a_straight_run_wherever_they_keep_their_state) {
    const auto [view, confirmed] = compare_with_straight_run("libcrowd.so", sanitized ? 20 : 3000);
    if (sanitized) return;
    for (const std::uint64_t times : view.done) BOOST_TEST(times > 100U);
    BOOST_TEST((std::ranges::count(confirmed, '@') > 100 && std::ranges::count(confirmed, ';') > 10));
}

#ifdef WEFT_TEST_PROGRAMS
BOOST_AUTO_TEST_CASE(generated_programs_give_the_trace_of_a_straight_run) {
    const auto [view, confirmed] = compare_with_straight_run("libprograms.so", 15'000);
    BOOST_TEST(view.scripts > 300U);
    BOOST_TEST(std::ranges::count(confirmed, '@') > 50'000);
    BOOST_TEST(confirmed.find("apply:") == confirmed.npos);
}
#endif

#ifdef WEFT_TEST_PHYSICS
BOOST_AUTO_TEST_CASE(box2d_and_lua_play_as_in_a_straight_run) {
    const auto [view, confirmed] = compare_with_straight_run("libphysics.so", 600);
    BOOST_TEST((view.scripts > 5U && std::ranges::count(confirmed, '@') == 120), confirmed);
    Sim sim("libphysics.so");
    BOOST_TEST(check_rewinds(sim, std::vector<Input>(100, {5})) == 100U);
}
#endif

BOOST_AUTO_TEST_CASE(each_effect_and_error_arrives_once_and_only_from_frames_that_stood) {
    for (const char* library : {"libprobe.so", "libprobe-unsealed.so"}) {
        Played played(library);
        played.step(Command::Emit, 1);
        const Checkpoint first = played.save();
        played.step(Command::Emit, 2);
        played.step(Command::Fail);
        BOOST_TEST(played.confirm(0) == "100@0 ");
        played.sim.restore(first);
        played.step(Command::FailInApply);
        played.step(Command::Emit, 3);
        played.step(Command::Fail);
        const Checkpoint last = played.save();
        BOOST_TEST(played.confirm(1) == "1@1 ");
        played.sim.restore(first);
        played.step(Command::Emit, 4);
        played.sim.restore(last);
        BOOST_TEST((played.sim.frame() == 4U && last.frame() == 4U));
        BOOST_TEST(played.confirm(99) == "apply: a bad input; 3@3 faulty: a bug; ");
        played.sim.restore(last);
        played.step(Command::Emit, 5);
        BOOST_TEST(played.confirm(5) == "5@5 ");
    }
}

BOOST_AUTO_TEST_CASE(an_error_that_is_never_confirmed_is_printed_at_the_end) {
    BOOST_TEST(has(in_child_process([] { return Played().step(Command::Fail), 0; }).errors,
                   "error in frame 1 of a simulation, in 'faulty'"));
}

BOOST_AUTO_TEST_CASE(a_callback_that_throws_loses_no_effect) {
    Played played;
    played.step(Command::Emit, 1);
    BOOST_CHECK_THROW(played.sim.confirm(1, [](const Effect&) { throw std::range_error(""); }),
                      std::range_error);
    played.sim.restore(played.save());
    BOOST_TEST(played.confirm(1) == "1@1 ");
}

BOOST_AUTO_TEST_CASE(a_checkpoint_that_does_not_fit_is_refused_and_changes_nothing) {
    Played played;
    const Checkpoint start = played.save();
    played.step(Command::Emit, 1), played.step();
    Checkpoint other_branch = played.save();
    played.sim.restore(start);
    played.step(Command::Emit, 2), played.step(Command::Emit, 3);
    played.confirm(1);

    const auto restoring = [&](const Checkpoint& checkpoint) {
        return refusal([&] { played.sim.restore(checkpoint); });
    };
    BOOST_TEST(
        has(restoring(start), "restore() was given a checkpoint of frame 0, but frame 1 is confirmed"));
    BOOST_TEST(has(restoring(other_branch), "other inputs"));
    BOOST_TEST(has(restoring(Played().save()), "another simulation"));
    BOOST_TEST(has(restoring({}), "empty"));
    const Checkpoint taker = std::move(other_branch);
    BOOST_TEST(has(restoring(other_branch), "empty"));  // NOLINT(bugprone-use-after-move)
    BOOST_TEST(played.confirm(2) == "3@2 ");
}

BOOST_AUTO_TEST_CASE(a_library_that_does_not_fit_is_refused) {
    struct Twin : View {};
    BOOST_TEST(has(refusal([] { Simulation<int, Effect, View>("libprobe.so"); }),
                   "its Input is weft::test::Input (24"));
    BOOST_TEST(has(refusal([] { Simulation<Input, View, View>("libprobe.so"); }), "its Effect"));
    BOOST_TEST(has(refusal([] { Simulation<Input, Effect, Twin>("libprobe.so"); }), "Twin"));
    BOOST_TEST(has(refusal([] { Sim("libmissing.so"); }), "No such file"));
    BOOST_TEST(has(refusal([] { Sim("libplain.so"); }), "no WEFT_SIMULATION"));
    if (!sanitized) BOOST_TEST(has(refusal([] { Sim("libprobe-needing.so"); }), "it needs libstdc++"));
}

BOOST_AUTO_TEST_CASE(other_misuse_is_refused) {
    Played played;
    BOOST_TEST(has(refusal<std::invalid_argument>([&] { played.sim.step({}, -1); }), "dt must be"));
    BOOST_TEST(has(refusal<std::invalid_argument>([&] {
                       played.sim.step({0, Command::Fail}, 1e10);
                   }),
                   "dt must be"));
    on_another_thread([&] { played.log = refusal([&] { played.step(); }); });
    BOOST_TEST(has(std::exchange(played.log, {}), "another thread"));
    BOOST_TEST(has(refusal([&] { played.confirm(played.sim.frame() - 8); }), "confirm() was given frame -8"));
    BOOST_TEST(played.sim.frame() == 0U);
    played.step(Command::EmitOtherType);
    BOOST_TEST(has(played.confirm(1), "emit() was given another type"));
    played.step(Command::EmitInView);
    BOOST_TEST(has(refusal([&] { return played.sim.view(); }), "emit() was called outside a frame"));
    const Sim taker = std::move(played.sim);
    BOOST_TEST(has(refusal([&] { played.step(); }), "moved from"));
}

BOOST_AUTO_TEST_CASE(what_no_linker_can_see_ends_the_program_with_its_name,
                     *boost::unit_test::enable_if<!sanitized>()) {
    std::uint64_t own = 0;
    BOOST_TEST(
        has(in_child_process([] { return Played().step(Command::FreeTwice), 0; }).errors, "freed already"));
    BOOST_TEST(
        has(in_child_process([&] { return Played().step(Command::FreeHost, 0, &own), 0; }).errors, "free()"));
    BOOST_TEST(has(in_child_process([&] { return Played().step(Command::ReadStdin), 0; }).errors, "getc()"));
}

BOOST_AUTO_TEST_CASE(two_of_one_library_have_their_own_statics_and_each_is_destroyed_once) {
    for (const char* library : {"libprobe.so", "libprobe-unsealed.so"}) {
        std::uint64_t gone = 0;
        std::uint64_t others_gone = 0;
        {
            Played played(library);
            Played other(library);
            const Checkpoint start = played.save();
            for (int turn = 0; turn < 2; ++turn) {
                played.sim.restore(start);
                played.step(Command::Count, 0, &gone), played.step(Command::Count, 0, &gone);
                played.step(Command::Start, 10, &gone);
                BOOST_TEST(played.sim.view().checksum == 6U);
                gone = 0;  // An unsealed one is destroyed by each restore.
            }
            other.step(Command::Count, 0, &others_gone);
            BOOST_TEST((other.sim.view().checksum == 3U && other.sim.view().scripts == 1U));
        }
        BOOST_TEST((gone == 14U && others_gone == 4U), library);
    }
}

BOOST_AUTO_TEST_CASE(the_stacks_of_what_was_given_up_rewind_too, *boost::unit_test::enable_if<!sanitized>()) {
    Played played;
    played.step(Command::GiveUp);
    BOOST_TEST(has(played.confirm(1), "given up"));
    const Checkpoint before = played.save();
    for (int turn = 0; turn < 2; ++turn) {
        played.sim.restore(before);
        played.step(Command::Touch);
        BOOST_TEST(played.sim.view().checksum == 2U);
    }
}

BOOST_AUTO_TEST_CASE(memory_comes_back, *boost::unit_test::enable_if<!sanitized>()) {
    const auto use = [] {
        Played first;
        Played played;
        const Checkpoint start = played.save();
        played.step(Command::Hoard, 5'000'000);
        BOOST_TEST(played.save().size() > 5'000'000U);
        played.step(Command::Hoard, 0);
        BOOST_TEST(played.save().size() < start.size() + 100'000);
        played.step(Command::Hoard, std::uint64_t{1} << 31);
        BOOST_TEST(has(played.confirm(3), "bad_alloc"));
        played.step(Command::Start, 300);
    };
    use();
    const std::size_t before = mapped_kib();
    for (int turn = 0; turn < 5; ++turn) use();
    BOOST_TEST(mapped_kib() < before + 15'000);
}

BOOST_AUTO_TEST_CASE(a_heap_with_gaps_comes_back_whole, *boost::unit_test::enable_if<!sanitized>()) {
    Played played;
    std::vector<Input> inputs;
    for (std::uint64_t frame = 0; frame != 200; ++frame)
        inputs.push_back({1 + scramble(frame) % 60, Command::Scatter});
    BOOST_TEST(check_rewinds(played.sim, inputs) == inputs.size());
    const std::size_t at_first = played.save().size();
    played.step(Command::Hoard, 30'000'000);
    for (const Input& input : inputs) played.sim.step(input, dt);
    played.step(Command::Hoard, 0);
    BOOST_TEST(played.save().size() < at_first + 3'000'000);
    BOOST_TEST(played.confirm(999) == "100@0 ");
}

BOOST_AUTO_TEST_CASE(a_crowd_that_has_gone_leaves_little_and_can_come_back,
                     *boost::unit_test::enable_if<!sanitized>()) {
    const auto mappings = [] {
        std::ifstream maps("/proc/self/maps");
        return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
    };
    Played played;
    const Checkpoint start = played.save();
    const auto before = mappings();
    played.step(Command::Crowd, 10'000);
    const Checkpoint crowded = played.save();
    played.sim.restore(start);
    BOOST_TEST(mappings() < before + 2500);
    played.sim.restore(crowded);
    BOOST_TEST(played.sim.view().scripts == 10'001U);
    for (int frame = 0; frame != 1500; ++frame) played.step(), played.confirm(played.sim.frame());
    BOOST_TEST(mappings() < before + 500);
    BOOST_TEST(played.save().size() < start.size() + 800'000);
}

BOOST_AUTO_TEST_CASE(an_overflow_and_a_lack_of_address_space_are_named,
                     *boost::unit_test::enable_if<!sanitized>()) {
    BOOST_TEST(has(in_child_process([] {
                       return install_overflow_handler(), Played().step(Command::Overflow), 0;
                   }).errors,
                   "stack overflow in coroutine #2 'deep'"));
    const auto with_little_room = [] {
        const rlimit limit{mapped_kib() * 1024 + (300 << 20), RLIM_INFINITY};
        setrlimit(RLIMIT_AS, &limit);
        return std::fputs(refusal<LimitError>([] { Played(); }).c_str(), stderr), 0;
    };
    BOOST_TEST(has(in_child_process(with_little_room).errors, "RLIMIT_AS"));
}

BOOST_AUTO_TEST_CASE(check_rewinds_names_the_first_frame_that_differs_and_leaves_no_trace) {
    Played played;
    std::vector<Input> inputs(12, {7, Command::Emit});
    inputs[3].command = Command::Fail;
    BOOST_TEST(check_rewinds(played.sim, inputs) == 12U);
    std::uint64_t own = 0;
    for (const auto& [command, words] :
         {std::pair(Command::ReadHost, "view"), {Command::EmitHost, "effects"}}) {
        inputs[6] = {0, command, &own};
        BOOST_TEST(has(refusal<RewindError>([&] { check_rewinds(played.sim, inputs); }),
                       std::string("frame 7 plays differently after a rewind: its ") + words));
    }
    BOOST_TEST((played.sim.frame() == 0U && played.confirm(99) == "100@0 "));
}

BOOST_AUTO_TEST_CASE(a_dump_shows_the_scripts_of_each_simulation) {
    const Played first;
    const Played second;
    for (const Played* played : {&first, &second}) {
        std::ostringstream out;
        played->sim.dump(out);
        BOOST_TEST(has(out.str(), "#1 \"sentry\""));
#ifdef WEFT_TEST_SYMBOLS
        BOOST_TEST(has(out.str(), "guard_the_gate"));
#endif
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
