// Generated games with Behaviours, rooms that unload and reload, a pause menu and a patch. The world must
// come out the same from every save, and an unchanged build may neither refuse one nor report anything.

#include "save/saving.hpp"

#include <mutex>
#include <random>

using namespace weft;
using namespace weft::test;

namespace {

constexpr std::size_t villager_count = 4;
constexpr std::size_t frames_played = 90;

struct Town {
    unsigned seed = 0;
    bool is_patched = false;
    std::array<bool, 2> is_loaded{true, true};
    bool is_paused = false;
    std::array<double, villager_count> places{};
    std::array<int, villager_count> counts{};
    std::string lines;

    bool operator==(const Town&) const = default;
};

class Game {
public:
    Game(Town& town, Scheduler& scheduler, Progresses& saves)
        : town_(town), scheduler_(scheduler), saves_(saves), level_(scheduler) {
        for (std::size_t who = 0; who != villager_count && town.is_patched; ++who) {
            saves[std::to_string(who)].rename("day/wake", "get up");
            saves[std::to_string(who)].added("day/stretch", Added::PassOver);
        }
        const Loading loading(scheduler, [&town] { return town.lines; });
        for (std::size_t room = 0; room != 2; ++room) {
            if (town.is_loaded.at(room)) load(room);
        }
        if (town.is_paused) level_.pause();
    }

    void input(std::size_t frames) {
        const unsigned dice = std::mt19937(town_.seed * 1000 + static_cast<unsigned>(frames))() % 40;
        if (dice < 2 && !town_.is_paused) {
            const std::size_t room = dice;
            town_.is_loaded.at(room) = !town_.is_loaded.at(room);
            for (std::size_t who = room; who < villager_count; who += 2) villagers_.at(who) = {};
            if (town_.is_loaded.at(room)) load(room);
        }
        if (dice == 2 || (dice < 12 && town_.is_paused)) {
            town_.is_paused = !town_.is_paused;
            town_.is_paused ? level_.pause() : level_.resume();
        }
        if (dice > 33) key_.emit(static_cast<int>(frames));
    }

private:
    struct Villager : Behaviour {
        Villager(Game& of, std::size_t number) : game(of), who(number) {}
        void start() override {
            game.saves_[std::to_string(who)].run(
                [&] { repeat("day", 0, [&](int& day) { return game.live(who, day), ++day > 0; }); });
        }

        Game& game;
        std::size_t who;
    };

    void load(std::size_t room) {
        const Loading loading(scheduler_);
        for (std::size_t who = room; who < villager_count; who += 2) {
            villagers_.at(who) = scheduler_.create<Villager>(*this, who);
            villagers_.at(who)->set_parent(level_);
        }
    }

    void live(std::size_t who, int day) {
        std::mt19937 dice(town_.seed * 100 + static_cast<unsigned>(who * 10) + static_cast<unsigned>(day));
        step(town_.is_patched ? "get up" : "wake", 1);
        if (town_.is_patched) step("stretch", [] {});
        for (int part = 0; part != 3; ++part)
            act(who, "part " + std::to_string(part), dice() % 6, 0.013 * static_cast<double>(1 + dice() % 9));
    }

    void act(std::size_t who, const std::string& name, std::uint_fast32_t kind, double seconds) {
        const auto count = [&](int more) { step("count", [&] { town_.counts.at(who) += more; }); };
        switch (kind) {
            case 0: return step(name, seconds);
            case 1:
                return static_cast<void>(
                    step_tween(name, town_.places.at(who), 100 * seconds, seconds, easing::in_out_quad));
            case 2:
                return count(
                    step_with_timeout(name, 2 * seconds, [&] { return step("key", key_); }).value_or(-1));
            case 3:
                return step(name, [&] {
                    when_all([&] { step("a", seconds), count(1); },
                             [&] { step_tween("b", town_.places.at(who), 0, seconds / 2); });
                });
            default:
                return step(name, [&] {
                    const std::scoped_lock mine(box_);
                    step("open", [&] { town_.lines += std::to_string(who); });
                    step("read", seconds);
                    step("close", [&] { town_.lines += '.'; });
                });
        }
    }

    Town& town_;
    Scheduler& scheduler_;
    Progresses& saves_;
    Mutex box_;
    Signal<int> key_;
    Owner level_;
    std::array<BehaviourPtr<Villager>, villager_count> villagers_;
};

// Plays from a save to the end, and gives the world and the save of each frame on the way.
std::vector<std::pair<Town, std::string>> play_on(Town town, const std::string& save, std::size_t frames) {
    Progresses saves = Progresses::from_json(save);
    Fixture fixture;
    Game game(town, fixture.scheduler, saves);
    std::vector<std::pair<Town, std::string>> moments;
    for (; frames != frames_played; fixture.tick()) {
        moments.emplace_back(town, saves.to_json());
        game.input(frames++);
    }
    moments.emplace_back(town, saves.to_json());
    return moments;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_town_plays_on_the_same_from_every_save_and_after_a_patch) {
    const char* wanted = std::getenv("WEFT_SAVE_TOWNS");
    const unsigned long towns = wanted != nullptr ? std::stoul(wanted) : sanitized ? 1 : 6;
    for (unsigned seed = 1; seed <= towns; ++seed) {
        Town first;
        first.seed = seed;
        const auto played = play_on(first, Progresses().to_json(), 0);
        BOOST_TEST(played.back().first.lines.size() > 2U);
        for (std::size_t frame = 0; frame < frames_played; ++frame) {
            Town town = played[frame].first;
            town.is_patched = frame % 3 == 0;
            Town last = play_on(town, played[frame].second, frame).back().first;
            last.is_patched = false;
            BOOST_TEST_REQUIRE((last == played.back().first), "seed " << seed << ", frame " << frame << ": "
                                                                      << last.lines << " for "
                                                                      << played.back().first.lines << "\n"
                                                                      << played[frame].second);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_room_may_be_entered_in_a_pause_and_again_while_its_lock_is_taken) {
    struct Inn {
        struct Baker : Behaviour {
            explicit Baker(Inn& of) : inn(of) {}
            void start() override {
                inn.saves["baker"].run([this] { inn.say(1); });
            }
            Inn& inn;
        };

        // The first number is the frame, and the rest are what was said, and when.
        Inn(std::vector<int>& world, Scheduler& scheduler, Progresses& progresses)
            : log(world), saves(progresses), home(scheduler), hero(scheduler), level(scheduler) {
            const Loading loading(scheduler);
            hero.start_coroutine([this] { saves["hero"].run([this] { step("walk", 8), say(2); }); });
            set_scene();
        }
        void input(std::size_t /*frames*/) { ++log[0], set_scene(); }
        void set_scene() {
            log[0] < 4 ? level.pause() : level.resume();
            const bool is_inside = (log[0] >= 2 && log[0] < 7) || log[0] >= 11;
            if (!is_inside) return baker.reset();
            if (baker) return;
            baker = home.create<Baker>(*this);
            baker->set_parent(level);
        }
        void say(int who) {
            const std::scoped_lock mine(box);
            step("show", [&] { log.insert(log.end(), {who, log[0]}); });
            step("read", 10);
            step("hide", [&] { log.insert(log.end(), {-who, log[0]}); });
        }

        std::vector<int>& log;
        Progresses& saves;
        Scheduler& home;
        Mutex box;
        Owner hero;
        Owner level;
        BehaviourPtr<Baker> baker;
    };
    BOOST_TEST(check_saves<Inn>(std::vector{0}, {.most_frames = 40}) > 40U);
}
