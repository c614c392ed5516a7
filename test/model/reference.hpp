#pragma once

// The reference scheduler. It shares no code with weft, and has no fibers, exceptions or indexes: a coroutine
// is a stack of steps still to take, and every question is answered by a search.

#include "model/trace.hpp"

#include <deque>
#include <functional>
#include <map>
#include <memory>

namespace weft::model {

struct Group;
struct Task;
using Handle = std::shared_ptr<Task>;  // Its count tells when the last handle has gone.

// In the order of weft::Status.
enum class State { Running, Finished, Failed, Stopped };

struct Step {
    std::function<void()> take;
    bool always = false;  // even while something is thrown
};

// A coroutine; or a predicate or the host, which run in the same way but cannot wait.
struct Task {
    bool is_coroutine = false;
    Group* group = nullptr;
    Task* starter = nullptr;  // if that was a coroutine
    std::vector<Group*> scopes{};
    std::vector<Step> steps{};
    State state = State::Running;
    int thrown = Nothing;

    bool running = false;  // or being polled
    bool suspended = false;
    bool nested = false;         // run by a start or a stop, not by a pass
    bool has_result = false;     // A child has returned to it, so no stop can end its wait.
    bool in_combinator = false;  // whose wait only notes a stop, since a child may yet give a result
    bool stop_is_noted = false;
    std::size_t needed = 0;  // waits that must still end
    int last_ended = 0;      // -1 if none has
    int wait_error = Nothing;

    bool paused = false;
    bool paused_itself = false;
    int holds = 0;
    bool kept_wake = false;

    int shields = 0;
    int destructors = 0;  // under way
    bool stopping = false;
    bool forced = false;
    bool saw_stop = false;
    bool broke = false;
    bool closing = false;  // waiting for a scope
    bool has_forced_scope = false;

    bool starts_an_arm = false;
    bool unread = false;
    bool is_arm = false;  // of a race or when_all under way, which may yet throw its error
};

struct Lock {
    Task* holder = nullptr;
    std::deque<Task*> queue;
};

struct Group {
    Task* host = nullptr;
    bool paused = false;
    bool paused_itself = false;
    int holds = 0;
    double scale = 1;
    bool active = true;
    int stopping = 0;
    bool forced = false;
    std::map<std::string, Lock> locks{};
};

struct Wait {
    enum Kind { NextFrame, Frames, GameTime, UnscaledTime, InPhase, Poll, OnEvent, OnEnd, OnLock };

    Kind kind;
    unsigned which = 0;  // phase or event
    double left = 0;
    Handle awaited{};
    bool is_child = false;
    Lock* lock = nullptr;
    std::function<bool(int& thrown)> predicate{};

    Task* task = nullptr;
    int index = 0;
    bool due = false;
    double deadline = 0;  // once it is due
    bool over = false;    // ended or withdrawn
};

class Reference {
public:
    enum Pass : unsigned { FixedUpdate, Update, LateUpdate, EndOfFrame };

    Group& make_group(Task* host);
    // Runs nothing if the group is being stopped, and throws in `starter` if it is inactive.
    Handle start(Task& starter, Group& group, const std::function<void(Task&)>& body);
    void run(Task& task, bool nested = true);
    void tick(double dt);

    // The task's next step comes when `needed` waits have ended, or at once if it has thrown or is cut short.
    void wait(Task& task, std::vector<Wait> waits, std::size_t needed = 1);
    static void throw_stop(Task& task);
    void set_event(unsigned event);
    void leave_lock(Task& task, Lock& lock);

    void stop(Task& task, bool forced);
    // A null group stands for all.
    void stop_all(Group* group, bool forced);
    void close_scope(Task& task, Group& scope);
    void shut_down();

    // After a change of pause. Locks are handed on once all have been unpaused, so that their queues decide
    // who is first.
    void refresh(Task& task) { update_pauses(&task, {}); }
    void refresh(Group& group) { update_pauses(nullptr, {&group}); }
    void update_pauses(Task* first, std::deque<Group*> groups);

    [[nodiscard]] std::vector<Task*> alive(const Group* group = nullptr) const;
    [[nodiscard]] Handle handle_of(const Task& task) const;
    void report_dropped_errors();

    Trace trace;
    Group root;
    std::uint64_t frame = 0;
    Pass pass = Update;
    double time_scale = 1;
    std::array<bool, event_count> events{};

private:
    using WaitPtr = std::shared_ptr<Wait>;

    bool may_wait(Task& task);
    bool is_ready(Task& task, const Wait& wait);
    bool count_ended(Wait& wait);
    void end(Wait& wait);
    void wake(Task& task);
    void unqueue(Task& task);
    void resume(Task& task, bool by_stop, bool nested = false);
    void finish(Task& task);
    static bool stop_can_reach(const Task& task);
    void deliver_stop(Task& task, bool nested);
    void hand_on(Lock& lock);
    void report(Task& task);

    void advance(double game, double unscaled);
    void run_pass(Pass opened);
    void run_woken();
    void run_due(Wait::Kind kind);
    void poll(Wait& wait);

    std::deque<Group> groups_;
    std::vector<Handle> tasks_;   // oldest first
    std::vector<WaitPtr> waits_;  // oldest first, until their coroutine resumes
    std::deque<Task*> woken_;
    std::deque<Task*> woken_between_passes_;
    bool in_pass_ = false;
    int stopping_ = 0;
    double game_time_ = 0;
    double unscaled_time_ = 0;
    double stepped_time_ = 0;
};

}  // namespace weft::model
