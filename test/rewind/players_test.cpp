// What two players, and a host that shows effects early, need.

#include "rewind/played.hpp"
#include "rewind/story.hpp"

#include <cfenv>
#include <map>
#include <random>

namespace weft::test {
namespace {

using Story = Simulation<story::Input, story::Effect, story::View>;

static_assert(detail::rewind::has_pointer<story::View>() && detail::rewind::has_pointer<const char*>() &&
              detail::rewind::has_pointer<std::array<story::Effect, 2>>() &&
              !detail::rewind::has_pointer<View>());

story::Input with_padding(char leftovers) {
    std::array<char, sizeof(story::Input)> bytes{};
    std::fill_n(bytes.begin() + 1, offsetof(story::Input, weight) - 1, leftovers);
    return std::bit_cast<story::Input>(bytes);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(players)

BOOST_AUTO_TEST_CASE(an_effect_is_predicted_once_and_cancelled_when_its_frame_is_played_without_it) {
    Played played;
    played.confirm(0);
    const Checkpoint start = played.save();
    for (const unsigned number : {1U, 2U, 3U}) played.step(Command::EmitNow, number);
    BOOST_TEST(played.predict() == "100@1 1@1 2@2 3@3 ");
    played.sim.restore(start);
    played.step(Command::EmitNow, 1);
    BOOST_TEST(played.predict() == "");
    played.step(Command::EmitNow, 3), played.step();
    BOOST_TEST(played.confirm(2) == "1@0 3@1 ");
    BOOST_CHECK_THROW(
        played.sim.predict([](const Effect&) {}, [](const Effect&) { throw std::range_error(""); }),
        std::range_error);
    BOOST_TEST(played.predict() == "3@2 -3@3 ");
}

BOOST_AUTO_TEST_CASE(what_is_predicted_and_not_cancelled_is_what_is_confirmed) {
    std::minstd_rand dice(1);
    Played played;
    std::map<std::pair<std::uint64_t, std::uint64_t>, int> balance;
    const auto adding = [&](int count) {
        return [&balance, count](const Effect& effect) { balance[{effect.frame, effect.value}] += count; };
    };
    std::vector<Checkpoint> saved{played.save()};
    std::size_t confirmed = 0;
    for (int turn = 0; turn != (sanitized ? 60 : 3000); ++turn) {
        const auto choice = dice() % 8;
        if (choice == 0)
            saved.resize(confirmed + 1 + dice() % (saved.size() - confirmed)),
                played.sim.restore(saved.back());
        if (choice == 1) played.sim.confirm(confirmed += dice() % (saved.size() - confirmed), adding(-1));
        if (choice == 2) played.sim.predict(adding(1), adding(-1));
        if (choice > 2)
            played.step(choice == 3 ? Command::Emit : Command::EmitNow, dice() % 2),
                saved.push_back(played.save());
    }
    played.sim.jump_to(saved.back());
    played.sim.confirm(played.sim.frame(), adding(-1));
    played.sim.predict(adding(1), adding(-1));
    BOOST_TEST((balance.size() > 5U &&
                std::ranges::all_of(balance, [](const auto& each) { return each.second == 0; })));
}

BOOST_AUTO_TEST_CASE(a_jump_begins_a_new_history_at_any_checkpoint) {
    for (const char* library : {"libprobe.so", "libprobe-unsealed.so"}) {
        Played played(library);
        const Checkpoint start = played.save();
        played.step(Command::Emit, 1), played.step(Command::Emit, 2);
        const Checkpoint late = played.save();
        played.confirm(1), played.predict();
        played.sim.jump_to(start);
        BOOST_TEST((played.predict() == "-2@3 " && played.sim.frame() == 0U));
        BOOST_TEST(has(refusal([&] { played.sim.restore(late); }), "before jump_to()"));
        played.step(Command::Emit, 3);
        played.sim.restore(start);
        played.step(Command::Emit, 1);
        BOOST_TEST(played.confirm(1) == "1@1 ");
        played.sim.jump_to(late);
        played.step(Command::Emit, 4);
        BOOST_TEST(played.confirm(3) == "4@3 ");
        BOOST_TEST(has(refusal([&] { played.sim.jump_to({}); }), "jump_to() was given an empty"));
    }
}

BOOST_AUTO_TEST_CASE(the_hosts_modes_stay_outside_and_the_games_inside) {
    Played plain;
    plain.step(Command::Surroundings);
    Played played;
    played.step(Command::RoundUp);
    BOOST_TEST(std::fegetround() == FE_TONEAREST);
    std::fesetround(FE_DOWNWARD);
    played.step(Command::Surroundings);
    const int after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    BOOST_TEST((after == FE_DOWNWARD && played.sim.view().checksum == plain.sim.view().checksum));
#ifdef __x86_64__
    // What musl 1.2 gives, on any processor.
    if (!sanitized) BOOST_TEST(plain.sim.view().checksum == 11949104967104476734U);
#endif
}

BOOST_AUTO_TEST_CASE(a_game_that_goes_by_its_addresses_fails_the_check) {
    Played played;
    const std::vector<Input> inputs{{}, {0, Command::Address}};
    BOOST_TEST(has(refusal<RewindError>([&] { check_rewinds(played.sim, inputs); }),
                   sanitized ? "frame 2 plays differently" : "frame 2 plays differently in a second copy"));
    Played other;
    BOOST_TEST(played.sim.checksum() == other.sim.checksum());
    other.step(Command::Scatter, 1);
    BOOST_TEST(played.sim.checksum() != other.sim.checksum());
}

BOOST_AUTO_TEST_CASE(data_and_literals_may_be_pointed_to_and_what_rewinds_only_by_a_view) {
    std::string heard;
    std::string text = "upon a time";
    Story sim("libstory-summed.so",
              {[&](const ErrorReport& report) { heard += report.message; }, std::as_bytes(std::span(text))});
    text.assign(text.size(), '?');
    const std::vector<story::Input> inputs{{story::Input::Literal, 3}, {story::Input::FromData, 4}};
    BOOST_TEST(check_rewinds(sim, inputs) == 2U);
    for (const story::Input& input : inputs) sim.step(input, dt);
    sim.confirm(2, [&](const story::Effect& effect) { heard += effect.text; });
    BOOST_TEST((heard == "onceupon a time" && sim.checksum() == 7U && sim.view().weights[1] == 4));
    BOOST_TEST(has(refusal([&] { Sim("libprobe.so", {.data = std::as_bytes(std::span(text))}); }),
                   "no constructor"));
    if (sanitized) return;

    for (const auto says : {story::Input::FromHeap, story::Input::FromStack}) {
        sim.step({says, 0}, dt);
        sim.confirm(sim.frame(), [&](const story::Effect&) { BOOST_ERROR("it was given"); });
        BOOST_TEST(has(std::exchange(heard, {}), "points into what rewinds"));
    }
    Story unsummed("libstory.so");
    BOOST_TEST(has(refusal<RewindError>([&] { check_rewinds(unsummed, inputs); }), "checksum() const"));
}

BOOST_AUTO_TEST_CASE(what_an_optional_or_a_variant_does_not_use_does_not_count) {
    struct Aim {
        std::optional<int> at;
        std::variant<char, std::uint64_t> with;
    };
    using Hands = std::array<Aim, 2>;
    struct Move {
        std::uint64_t number;
        Hands hands;
    };
    const auto bytes_after = [](int earlier) {
        Move move{};
        move.hands[1] = {earlier, static_cast<std::uint64_t>(earlier)};
        move.hands[1].at.reset(), move.hands[1].with.emplace<char>('x'), move.hands[0].at = 5;
        detail::rewind::mark_of<Move>().clear_padding(&move);
        BOOST_TEST((move.hands[0].at == 5 && !move.hands[1].at && std::get<char>(move.hands[1].with) == 'x'));
        const auto* first = reinterpret_cast<const char*>(&move.hands[1]);
        return std::string(first, sizeof(int)) + std::string(first + sizeof(Aim::at), sizeof(std::uint64_t));
    };
    BOOST_TEST(bytes_after(0x1111) == bytes_after(0x2222));
}

BOOST_AUTO_TEST_CASE(the_padding_of_an_input_makes_no_other_history) {
    Story sim("libstory.so");
    Checkpoint start;
    Checkpoint later;
    sim.save(start);
    sim.step(with_padding(1), dt), sim.step({}, dt), sim.save(later);
    sim.restore(start);
    sim.step(with_padding(2), dt), sim.confirm(1, [](const story::Effect&) {});
    sim.restore(later);
    BOOST_TEST(sim.frame() == 2U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
