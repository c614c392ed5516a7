// Made-up games are saved between frames, in callbacks, inside scripts and after an unload. Each load must
// play as the unsaved game did, or be refused with nothing changed, or be of a kind that the manual lists and
// check_saves() rejects.

#include "natural_game.hpp"
#include "support/fixture.hpp"

using namespace weft;
using namespace weft::test;

namespace {

constexpr int last_frame = 40;

struct Plan {
    Plan(unsigned seed, Habits habits) {
        NaturalWriter writer(seed, habits);
        for (unsigned count = 1 + writer.below(3); count != 0; --count) scripts.push_back(writer.block(2));
        pause_from = static_cast<int>(writer.below(2 * last_frame));
    }

    std::vector<Part> scripts;
    int pause_from;
};

const Plan* plan_to_check = nullptr;

class NaturalGame {
public:
    NaturalGame(NaturalWorld& world, Scheduler& scheduler, Progresses& saves,
                const Plan& plan = *plan_to_check)
        : stage(world), plan_(plan), first_(scheduler), others_(scheduler) {
        for (const int item : world.mail) stage.mail.restore(item);
        set_pause();
        const Loading loading(scheduler);
        for (const Part& script : plan.scripts) {
            Progress& progress = saves[std::to_string(&script - plan.scripts.data())];
            (&script == plan.scripts.data() ? first_ : others_).start_coroutine([&] {
                progress.run([&] { script(stage); });
            });
        }
    }

    void input(std::size_t /*frames*/) {
        const int frame = ++stage.world.frame;
        set_pause();
        if (frame % 5 == 0) stage.bell.pulse();
        if (frame % 4 == 1) stage.menu.emit(frame);
        if (frame % 8 == 1) stage.menu.emit(-frame);
        if (frame % 6 == 2) static_cast<void>(stage.mail.try_send(frame));
    }
    void store() { stage.world.mail = stage.mail.items(); }

    Stage stage;

private:
    void set_pause() {
        const int since = stage.world.frame - plan_.pause_from;
        since >= 0 && since < 6 ? first_.pause() : first_.resume();
    }

    const Plan& plan_;
    Owner first_;
    Owner others_;
};

struct Snapshot {
    NaturalWorld world;
    std::map<std::string, std::string> saves;
    bool is_before_tick = false;
    bool is_in_plain_wait = false;
    const char* where = "";
};

struct Saver : Behaviour {
    void update() override { save("update()"); }
    void late_update() override { save("late_update()"); }
    std::function<void(const char*)> save;
};

class Playing {
public:
    Playing(const Plan& plan, const Snapshot& from)
        : world(from.world),
          scheduler_({.on_error = [this](const ErrorReport& report) { note(report.message); }}) {
        for (const auto& [name, text] : from.saves) saves.emplace(name, Progress::from_json(text));
        game_.emplace(world, scheduler_, saves, plan);
        has_had_input_ = from.is_before_tick;
    }

    void save_everywhere(std::vector<Snapshot>& into) {
        save_ = [this, &into](const char* where) {
            if (!std::ranges::all_of(saves, [](const auto& save) { return save.second.can_save(); })) return;
            game_->store();
            Snapshot& made =
                into.emplace_back(Snapshot{world, {}, has_had_input_, game_->stage.plain_waits != 0, where});
            for (const auto& [name, progress] : saves) made.saves[name] = progress.to_json();
        };
        game_->stage.save = [this] { save_("a script"); };
        scheduler_.spawn<Saver>()->save = save_;
    }

    // Stops the scripts, and only then saves.
    Snapshot unload_after_input() {
        game_->input(0);
        const bool is_in_plain_wait = game_->stage.plain_waits != 0;
        scheduler_.stop_all_coroutines();
        game_->store();
        Snapshot made{world, {}, true, is_in_plain_wait, "a game that has been unloaded"};
        for (const auto& [name, progress] : saves) made.saves[name] = progress.to_json();
        return made;
    }

    void play_on(int until = last_frame) {
        while (world.frame < until || has_had_input_) {
            save_("no frame");
            if (!std::exchange(has_had_input_, true)) game_->input(0);
            save_("no frame, after input");
            has_had_input_ = false;
            scheduler_.tick(world.frame % 3 == 0 ? 0.021 : dt);
        }
        game_->store();
    }

    [[nodiscard]] std::string passed_over() const {
        std::string all;
        for (const auto& [name, progress] : saves) {
            for (const std::string& path : progress.passed_over()) all += "\npassed over " + path;
        }
        return all;
    }

    NaturalWorld world;
    Progresses saves;
    std::string errors;
    bool has_warned = false;

private:
    // Those on plain waits and on steps passed over are warnings.
    void note(std::string_view report) {
        const auto has = [report](std::string_view part) { return report.find(part) != std::string::npos; };
        has("is not a step") || has("loading has passed over") ? void(has_warned = true)
                                                               : void(errors += report);
    }

    std::function<void(const char*)> save_ = [](const char*) {};
    bool has_had_input_ = false;
    Scheduler scheduler_;
    std::optional<NaturalGame> game_;
};

struct Tally {
    std::size_t exact = 0;
    std::size_t refused = 0;
    std::size_t listed = 0;
};

// A plain tween reads the scheduler's clocks, which are not saved here, so its last bits may differ.
NaturalWorld comparable(NaturalWorld world, Habits habits) {
    std::erase_if(world.effects, [](const Effect& effect) { return effect.id >= first_patched_id; });
    if (!habits.waits_plainly) return world;
    const auto round = [](double& value) { value = std::round(value * 1e6 + 0.123); };
    for (Effect& effect : world.effects) round(effect.value);
    std::ranges::for_each(world.dials, round);
    return world;
}

std::string difference(const NaturalWorld& straight, const NaturalWorld& loaded) {
    const auto [wanted, got] = std::ranges::mismatch(straight.effects, loaded.effects);
    const auto words = [](auto at, const NaturalWorld& world) {
        std::ostringstream text;
        for (int count = 0; count != 4 && at != world.effects.end(); ++count, ++at)
            text << ' ' << at->id << '=' << at->value << '@' << at->frame;
        return text.str();
    };
    return "\nwanted" + words(wanted, straight) + "\ngot" + words(got, loaded);
}

// The scripts that were not refused are live by now, and may have gone on.
bool is_unchanged(const Playing& loaded, const Snapshot& save) {
    const auto is_as_saved = [&](const auto& script) {
        return script.second.to_json() == save.saves.at(script.first);
    };
    return std::ranges::any_of(loaded.saves, is_as_saved) &&
           (loaded.saves.size() > 1 || loaded.world == save.world);
}

void try_every_save(unsigned seed, Habits habits, Tally& tally) {
    const Plan patched(seed, habits);
    const Plan plan(seed, {habits.reads_the_world, habits.waits_plainly, false});
    std::vector<Snapshot> snapshots;
    Playing straight(plan, {});
    straight.save_everywhere(snapshots);
    straight.play_on();
    BOOST_TEST_REQUIRE((straight.errors.empty() && (habits.waits_plainly || !straight.has_warned)),
                       straight.errors);

    for (int frames = static_cast<int>(seed % 6); frames < last_frame; frames += 6) {
        const auto is_then = [=](const Snapshot& save) {
            return save.is_before_tick && save.world.frame == frames + 1;
        };
        if (std::ranges::none_of(snapshots, is_then)) continue;
        Playing unloaded(plan, {});
        unloaded.play_on(frames);
        snapshots.push_back(unloaded.unload_after_input());
    }

    bool goes_wrong_between_frames = false;
    for (const Snapshot& save : snapshots) {
        const auto explain = [&] {
            std::string text = "frame " + std::to_string(save.world.frame) + ", in " + save.where;
            for (const auto& [name, json] : save.saves) text += '\n' + json;
            return text;
        };
        Playing loaded(patched, save);
        if (!loaded.errors.empty()) {
            const bool may_be_refused = habits.reads_the_world || habits.waits_plainly || habits.is_patched;
            BOOST_TEST_REQUIRE(
                (may_be_refused && loaded.errors.find("cannot be loaded") != std::string::npos &&
                 is_unchanged(loaded, save)),
                loaded.errors << '\n'
                              << explain());
            ++tally.refused;
            continue;
        }
        const bool is_listed =
            save.is_in_plain_wait || (habits.reads_the_world && !loaded.passed_over().empty());
        loaded.play_on();
        if (comparable(loaded.world, habits) == comparable(straight.world, habits) && loaded.errors.empty()) {
            ++tally.exact;
            continue;
        }
        BOOST_TEST_REQUIRE(is_listed, "it plays differently from "
                                          << explain() << loaded.errors << loaded.passed_over()
                                          << difference(comparable(straight.world, habits),
                                                        comparable(loaded.world, habits)));
        ++tally.listed;
        goes_wrong_between_frames =
            goes_wrong_between_frames || std::string_view(save.where).starts_with("no frame");
    }
    if (!goes_wrong_between_frames || habits.is_patched) return;
    plan_to_check = &plan;
    const SaveCheckOptions options{.dts = {dt, dt, 0.021}, .most_frames = last_frame, .endless = true};
    BOOST_CHECK_EXCEPTION(check_saves<NaturalGame>(NaturalWorld(), options), SaveError,
                          says("a save made in"));
}

// WEFT_SAVE_GAMES=N tries more.
Tally try_games(Habits habits) {
    const char* wanted = std::getenv("WEFT_SAVE_GAMES");
    const char* first = std::getenv("WEFT_SAVE_SEED");
    const unsigned long games = wanted != nullptr ? std::stoul(wanted) : sanitized ? 3 : 40;
    Tally tally;
    for (unsigned long game = 0; game != games; ++game) {
        const auto seed = static_cast<unsigned>(game + (first != nullptr ? std::stoul(first) : 1));
        BOOST_TEST_CONTEXT("WEFT_SAVE_SEED=" << seed) { try_every_save(seed, habits, tally); }
    }
    BOOST_TEST_MESSAGE(tally.exact << " exact, " << tally.refused << " refused, " << tally.listed
                                   << " of listed kinds");
    return tally;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(natural_scripts)

BOOST_AUTO_TEST_CASE(those_that_keep_the_rules_always_load_exactly) {
    BOOST_TEST(try_games({}).exact > 100U);
}

BOOST_AUTO_TEST_CASE(those_that_read_the_world_load_exactly_or_say_why_not) {
    const Tally tally = try_games({.reads_the_world = true});
    BOOST_TEST(tally.exact > tally.refused);
}

BOOST_AUTO_TEST_CASE(plain_waits_disturb_only_a_save_that_is_made_in_one) {
    const Tally tally = try_games({.waits_plainly = true});
    BOOST_TEST(tally.exact > tally.refused);
}

BOOST_AUTO_TEST_CASE(after_a_patch_they_load_exactly_or_are_refused) {
    const Tally tally = try_games({.is_patched = true});
    BOOST_TEST(tally.exact > tally.refused);
}

BOOST_AUTO_TEST_SUITE_END()
