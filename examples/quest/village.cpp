#include "village.hpp"

#include <mutex>

using weft::remember;
using weft::step;

// Its script goes on from where it was when the hero left the room.
class Village::Villager : public weft::Behaviour {
public:
    Villager(weft::Progress& progress, std::function<void()> script)
        : progress_(progress), script_(std::move(script)) {}
    void start() override { progress_.run(script_); }

private:
    weft::Progress& progress_;
    std::function<void()> script_;
};

Village::Village(World& world, weft::Scheduler& scheduler, weft::Progresses& saves, Release release)
    : world_(world), scheduler_(scheduler), saves_(saves), release_(release), level_(scheduler) {
    if (release == Release::Patched) {
        saves["hero"].rename("shop/pay", "hand over the gold");
        saves["hero"].added("shop/fresh", weft::Added::PassOver);
        saves["baker"].forget("round/yawn");
    }
    const weft::Loading loading(scheduler);  // They share the dialogue box, so they catch up together.
    level_.start_coroutine({"hero"}, [this] { saves_["hero"].run([&] { quest(); }); });
    enter_room();
    if (world.is_paused) level_.pause();
}

void Village::enter_room() {
    villager_ = {};
    const weft::Loading loading(scheduler_);
    villager_ = world_.is_in_smithy ? scheduler_.create<Villager>(saves_["smith"], [this] { forge(); })
                                    : scheduler_.create<Villager>(saves_["baker"], [this] { bake(); });
    villager_->set_parent(level_);
}

void Village::input(std::size_t frames) {
    if (frames % 100 == 50) menu_.emit("forgive");
    if (frames == 110 || frames == 130) {  // The pause menu opens, and closes.
        world_.is_paused = !world_.is_paused;
        world_.is_paused ? level_.pause() : level_.resume();
    }
    if (frames == 200 || frames == 280) {
        world_.is_in_smithy = !world_.is_in_smithy;
        enter_room();
    }
    if (world_.gate > 0.25) scene_.skip();
}

// A line has an id, so that a patch or a translation may change its words.
void Village::say(const std::string& id, const std::string& line) {
    step(id, [&] {
        const std::scoped_lock mine(dialogue_box_);
        step("show", [&] { world_.lines.push_back(line); });
        step("read", 0.4);
    });
}

void Village::shop() {
    // After the hero has paid, the purse gives other answers. So the first ones are remembered.
    const int price = remember("price", world_.gold > 100 ? 90 : 60);
    if (remember("poor", world_.gold < price)) return say("too poor", "Come back with more gold.");
    if (release_ == Release::Patched) say("fresh", "Fresh today!");
    say("price line", "That will be " + std::to_string(price) + ".");
    step(release_ == Release::First ? "pay" : "hand over the gold", [&] { world_.gold -= price; });
    say("cork", "Mind the cork.");
    step("give", [&] { ++world_.bottles; });
}

void Village::talk() {
    say("caught", "We caught the thief. What now?");
    if (step("choose", menu_) == "forgive") {
        step("free", [&] { world_.thief_is_free = true; });
        say("thanks", "You will not regret it!");
    } else {
        say("cells", "To the cells.");
    }
}

// It has a coroutine of its own, so that a skip ends where the scene does.
void Village::open_gate() {
    const std::scoped_lock quiet(dialogue_box_);
    scene_ = weft::start_coroutine([this] {
        step("drums", 0.3);
        weft::step_tween("swing", world_.gate, 1, 2.0, weft::easing::in_out_sine);
        step("cheer", 5.0);
    });
    scene_.join();
}

void Village::quest() {
    step("shop", [&] { shop(); });
    step("talk", [&] { talk(); });
    step("gate", [&] { open_gate(); });
    say("farewell", "Farewell.");
}

void Village::bake() {
    weft::repeat("round", 1, [&](int& day) {
        if (release_ == Release::First) step("yawn", [] {});
        weft::step_tween("to the market", world_.baker, 10, 0.5);
        say("cry", "Bread! Day " + std::to_string(day) + "!");
        step("sell", [&] { ++world_.loaves; });
        weft::step_tween("home", world_.baker, 0, 0.5);
        return ++day > 0;
    });
}

void Village::forge() {
    weft::repeat("work", 0, [&](int& /*state*/) {
        step("heat", 0.25);
        step("strike", [&] { ++world_.horseshoes; });
        say("grumble", "Mind the sparks.");
        return true;
    });
}
