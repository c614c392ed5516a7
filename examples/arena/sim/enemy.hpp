#pragma once

#include "color.hpp"
#include "geometry.hpp"

#include <weft/weft.hpp>

namespace arena {

struct World;

enum class Kind { Needle, Spindle, Knot, Loom };

// Only for show: the state of an enemy's mind is its call stack.
enum class Mood { Dormant, Patrolling, Chasing, Attacking, Dying };

struct Breed {
    const char* name;
    int health;
    double radius, speed, reach;
    Color color;
};

class Enemy : public weft::Behaviour {
public:
    static constexpr double ice_time_scale = 0.25, blast_radius = 130;

    Enemy(World& world, Kind kind, Vec at);

    void start() override;
    void update() override;

    void restore(int saved_health, double saved_size);
    void hurt();
    void stun(double seconds);
    [[nodiscard]] bool is_stunned() const { return brain_.is_paused(); }
    [[nodiscard]] bool can_be_hit() const { return mood != Mood::Dormant && health > 0; }

    const Kind kind;
    const Breed breed;
    Vec at;
    int health = breed.health;
    Mood mood = Mood::Dormant;
    double facing = 0, size = 0, windup = 0, flash = 0;

protected:
    virtual void think();
    virtual void die();
    [[nodiscard]] Vec to_player() const;

    World& world_;

private:
    void patrol();
    void hunt();
    void chase();
    void attack();
    void lunge();
    void shoot();
    void explode();
    void step_toward(Vec goal, double speed);

    weft::Coroutine<> brain_;
    weft::Event provoked_, killed_;
};

class Boss : public Enemy {
public:
    explicit Boss(World& world) : Enemy(world, Kind::Loom, {}) {}

    void update() override {}  // Ice has no hold on it.

    weft::Event awake;

private:
    void think() override;
    void die() override;
    void cast_rings();
    void cast_fans();
    void weave();
    void bloom(double angle, Color color);
    void summon();
};

}  // namespace arena
