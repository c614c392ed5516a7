// The whole fight: moves, projectiles and rounds are plain scripts. Nothing here knows that it is rewound.

#include "fight.hpp"

#include <weft/simulation.hpp>

#include <algorithm>
#include <cmath>
#include <list>
#include <sstream>

namespace duel {
namespace {

using weft::yield_;

struct Move {
    int wind_up, recovery, damage;
    double speed;
};

Move read_move(std::span<const std::byte> file, const std::string& wanted) {
    std::string text(reinterpret_cast<const char*>(file.data()), file.size());
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        std::string name, speed;
        Move move{};
        if (!(words >> name) || name != wanted) continue;
        char* end = nullptr;
        if (words >> move.wind_up >> move.recovery >> move.damage >> speed)
            move.speed = std::strtod(speed.c_str(), &end);
        if (end == nullptr || *end != '\0' || move.wind_up < 1 || move.recovery < 1 ||
            !(std::abs(move.speed) < stage_width))
            throw std::invalid_argument("the moves have a line that is not like `fire 14 24 8 7.25`: " +
                                        line);
        return move;
    }
    throw std::invalid_argument("the moves have no line for " + wanted);
}

class Fight {
public:
    Fight(weft::Scheduler& scheduler, std::span<const std::byte> moves)
        : punch_(read_move(moves, "punch")), fire_(read_move(moves, "fire")) {
        scheduler.start_coroutine({"match"}, [this] {
            for (;;) play_match();
        });
    }

    void apply(const Input& input) { input_ = input; }

    void view(View& view) const {
        view.fighters = fighters_;
        std::copy_n(shots_.begin(), std::min(shots_.size(), view.shots.size()), view.shots.begin());
        view.seconds_left = seconds_left_;
    }

private:
    void play_match() {
        fighters_ = {};
        while (std::max(fighter(0).wins, fighter(1).wins) < 2) play_round();
        weft::emit(Effect{Effect::MatchWon, fighter(0).wins == 2 ? 0 : 1});
        yield_(2.0);
    }

    void play_round() {
        fighters_ = {{{Fighter::Standing, 200, 0, 1, 100, fighter(0).wins},
                      {Fighter::Standing, stage_width - 200, 0, -1, 100, fighter(1).wins}}};
        seconds_left_ = 30;
        yield_(0.5);
        {
            weft::Owner round;  // Both fighters, and all their shots, end with it.
            for (const int player : {0, 1})
                round.start_coroutine({"fighter"}, [&, player] { fight(player, round); });
            weft::race(
                weft::WaitUntil{[this] { return std::min(fighter(0).health, fighter(1).health) <= 0; }},
                [this] {
                    for (; seconds_left_ != 0; --seconds_left_) yield_(1.0);
                });
        }
        const int lead = fighter(0).health - fighter(1).health;
        if (lead != 0) ++fighter(lead > 0 ? 0 : 1).wins;
        weft::emit(Effect{lead != 0 ? Effect::RoundWon : Effect::Draw, lead > 0 ? 0 : 1});
        yield_(1.0);
    }

    // A hit cuts any move short, wherever it is.
    void fight(int player, weft::Owner& round) {
        Fighter& self = fighter(player);
        for (;;) {
            weft::race(hurt_[static_cast<std::size_t>(player)], [&] {
                for (;;) move(player, round);
            });
            self.pose = Fighter::Hurt;
            for (int speed = 10; speed != 0 || self.y != 0; speed = std::max(speed - 1, 0)) {
                walk(self, -self.facing * speed);
                self.y = std::max(self.y - 12, 0);
                yield_();
            }
        }
    }

    void move(int player, weft::Owner& round) {
        Fighter& self = fighter(player);
        const unsigned held = input_.buttons[static_cast<std::size_t>(player)];
        const int speed = ((held & Right) != 0 ? 4 : 0) - ((held & Left) != 0 ? 4 : 0);
        self.facing = fighter(1 - player).x >= self.x ? 1 : -1;
        self.pose = (held & Block) != 0 ? Fighter::Blocking : Fighter::Standing;
        if (self.pose == Fighter::Blocking) return yield_();
        if ((held & Punch) != 0) return punch(player);
        if ((held & Fire) != 0) return fire(player, round);
        for (int rise = (held & Jump) != 0 ? 18 : 0; walk(self, speed), (self.y += rise) != 0; --rise)
            yield_();
        yield_();
    }

    void punch(int player) {
        Fighter& self = fighter(player);
        hold(self, Fighter::WindingUp, punch_.wind_up);
        strike(1 - player, self.x + self.facing * reach, punch_.damage);
        hold(self, Fighter::Punching, punch_.recovery);
    }

    void fire(int player, weft::Owner& round) {
        Fighter& self = fighter(player);
        hold(self, Fighter::WindingUp, fire_.wind_up);
        round.start_coroutine({"shot"}, [this, player] { fly(player); });
        hold(self, Fighter::Punching, fire_.recovery);
    }

    void fly(int player) {
        struct Listed {
            ~Listed() { all.erase(place); }
            std::list<Shot>& all;
            std::list<Shot>::iterator place;
        } const listed{shots_, shots_.insert(shots_.end(), {1.0 * fighter(player).x, shot_height})};
        const double speed = fire_.speed * fighter(player).facing;
        for (Shot& shot = *listed.place; shot.x > 0 && shot.x < stage_width; yield_()) {
            if (strike(1 - player, static_cast<int>(shot.x), fire_.damage)) return;
            shot.x += speed;
            shot.y = shot_height + 12 * std::sin(shot.x / 30);
        }
    }

    bool strike(int player, int x, int damage) {
        Fighter& target = fighter(player);
        if (std::abs(target.x - x) > body_width * 3 / 4 || target.y > shot_height) return false;
        const bool blocks = target.pose == Fighter::Blocking;
        target.health -= blocks ? 1 : damage;
        weft::emit(Effect{blocks ? Effect::Blocked : Effect::Hit, player});
        if (!blocks) hurt_[static_cast<std::size_t>(player)].pulse();
        return true;
    }

    static void hold(Fighter& self, Fighter::Pose pose, int frames) {
        self.pose = pose;
        yield_(weft::WaitForFrames(frames));
    }
    static void walk(Fighter& self, int step) {
        self.x = std::clamp(self.x + step, body_width, stage_width - body_width);
    }
    Fighter& fighter(int player) { return fighters_[static_cast<std::size_t>(player)]; }

    const Move punch_, fire_;
    Input input_{};
    std::array<Fighter, 2> fighters_{};
    std::array<weft::Event, 2> hurt_;
    std::list<Shot> shots_;
    int seconds_left_ = 0;
};

}  // namespace

WEFT_SIMULATION(Fight, Input, Effect, View);

}  // namespace duel
