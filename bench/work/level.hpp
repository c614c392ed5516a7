// The level: a dozen roles that wait at many lines and depths. stackless.cpp and luajit.lua mirror it.
#pragma once

#include "work/script.hpp"

namespace bench {

/// One actor's script. After each wait it acts with a mark of that line's own, so the checksum tells the
/// lines apart, and the compiler cannot merge them. What roles share is never inlined, so that depths are as
/// written.
template <class Self, class Signal>
class Player {
public:
    Player(Self& self, std::uint32_t id, Signal& cue) : self_(self), who_(actor(id)), cue_(cue) {}

    void play() {
        self_.sleep(who_.delay.seconds);
        switch (who_.role) {
            case Role::Bullet: return bullet();
            case Role::Lamp: return lamp();
            case Role::Door: return door();
            case Role::Patrol: return patrol();
            case Role::Sentry: return sentry();
            case Role::Turret: return turret();
            case Role::Spawner: return spawner();
            case Role::Talker: return talker();
            case Role::Pickup: return pickup();
            case Role::Trap: return trap();
            case Role::Director: return director();
            case Role::Boss: return boss();
        }
    }

private:
    [[gnu::noinline]] void walk(std::uint32_t steps) {
        for (std::uint32_t step = 0; step < steps; ++step) {
            self_.next_frame();
            who_.act(1);
        }
    }

    [[gnu::noinline]] void turn() {
        self_.next_frame();
        who_.act(2);
        self_.next_frame();
        who_.act(3);
    }

    [[gnu::noinline]] void animate(std::uint32_t frames) {
        who_.ask_for_cue(frames);
        self_.wait(cue_);
        who_.act(cue_.consume() ? 4 : 0);
    }

    [[gnu::noinline]] void find_path() {
        who_.ask_for_cue(2);
        self_.race(cue_, 1);
        who_.act(cue_.consume() ? 5 : 0);
    }

    [[gnu::noinline]] void travel(std::uint32_t steps) {
        find_path();
        turn();
        walk(steps);
        self_.sleep(who_.pause.seconds);
        who_.act(6);
    }

    [[gnu::noinline]] void shoot() {
        self_.next_frame();
        who_.act(7);
        self_.sleep(seconds_for(3));
        who_.act(8);
    }

    [[gnu::noinline]] void burst() {
        for (int shot = 0; shot < 3; ++shot) shoot();
        self_.until(in_frames(2));
        who_.act(9);
    }

    [[gnu::noinline]] void attack() {
        turn();
        burst();
        animate(4);
        self_.next_frame();
        who_.act(10);
    }

    [[gnu::noinline]] void engage() {
        travel(4);
        attack();
        self_.race(cue_, seconds_for(3));
        who_.act(cue_.consume() ? 0 : 11);
    }

    void bullet() {
        for (;;) {
            for (std::uint32_t step = 0; step < 2 * who_.pause.frames; ++step) {
                self_.next_frame();
                who_.act(12);
            }
            self_.sleep(who_.pause.seconds);
            who_.act(13);
        }
    }

    void lamp() {
        for (;;) {
            self_.sleep(who_.pause.seconds);
            who_.act(14);
            self_.next_frame();
            who_.act(15);
            self_.sleep(seconds_for(2));
            who_.act(16);
        }
    }

    void door() {
        for (;;) {
            who_.ask_for_cue(who_.period.frames);
            self_.wait(cue_);
            who_.act(cue_.consume() ? 17 : 0);
            for (int opened = 0; opened < 6; ++opened) {
                self_.next_frame();
                who_.act(18);
            }
            self_.until(in_frames(who_.pause.frames));
            who_.act(19);
            for (int closed = 0; closed < 6; ++closed) {
                self_.next_frame();
                who_.act(20);
            }
        }
    }

    void patrol() {
        for (;;) {
            travel(who_.pause.frames);
            self_.sleep(who_.period.seconds);
            who_.act(21);
        }
    }

    void sentry() {
        for (;;) {
            self_.until(in_frames(who_.period.frames));
            who_.act(22);
            turn();
            self_.race(cue_, who_.pause.seconds);
            who_.act(cue_.consume() ? 0 : 23);
        }
    }

    void turret() {
        for (;;) {
            self_.until(in_frames(who_.pause.frames));
            who_.act(24);
            burst();
            self_.sleep(who_.period.seconds);
            who_.act(25);
        }
    }

    void spawner() {
        for (;;) {
            self_.spawn([id = who_.id, is_over = in_frames(child_frames)](Self& spark) {
                while (!is_over()) spark.next_frame();
                tally.add(id + 26);
            });
            self_.sleep(who_.pause.seconds);
            who_.act(27);
        }
    }

    void talker() {
        for (;;) {
            for (int word = 0; word < 5; ++word) {
                self_.sleep(seconds_for(2));
                who_.act(28);
            }
            who_.ask_for_cue(who_.pause.frames);
            self_.race(cue_, 5);
            who_.act(cue_.consume() ? 29 : 0);
            animate(3);
        }
    }

    void pickup() {
        for (;;) {
            self_.until(in_frames(who_.pause.frames));
            who_.act(30);
            for (int faded = 0; faded < 4; ++faded) {
                self_.next_frame();
                who_.act(31);
            }
            who_.ask_for_cue(who_.period.frames);
            self_.wait(cue_);
            who_.act(cue_.consume() ? 32 : 0);
        }
    }

    void trap() {
        for (;;) {
            who_.ask_for_cue(who_.pause.frames);
            self_.wait(cue_);
            who_.act(cue_.consume() ? 33 : 0);
            self_.next_frame();
            who_.act(34);
            animate(2);
            self_.sleep(who_.pause.seconds);
            who_.act(35);
        }
    }

    // A join ends in the child's last frame under weft, and in the next under the peers, so it acts only
    // later.
    void director() {
        for (typename Self::Child camera;;) {
            const auto is_over = in_frames(child_frames);
            const auto is_next_scene = in_frames(child_frames + who_.pause.frames);
            self_.fork(camera, [id = who_.id, is_over](Self& pan) {
                while (!is_over()) pan.next_frame();
                tally.add(id + 36);
            });
            self_.next_frame();
            who_.act(37);
            self_.join(camera);
            const bool has_waited = is_over();
            self_.until(is_next_scene);
            who_.act(has_waited ? 38 : 0);
        }
    }

    void boss() {
        for (;;) {
            engage();
            self_.sleep(who_.pause.seconds);
            who_.act(39);
        }
    }

    Self& self_;
    Actor who_;
    Signal& cue_;
};

}  // namespace bench
