#pragma once

// Runs a program on the reference scheduler. A task's steps are a stack: what comes last is pushed first.

#include "model/reference.hpp"

#include <utility>

namespace weft::model {

using Action = std::function<void()>;

inline void then(Task& task, Action action) { task.steps.push_back({std::move(action)}); }
inline void finally(Task& task, Action action) { task.steps.push_back({std::move(action), true}); }

inline bool is_alive(const Handle& handle) { return handle != nullptr && handle->state == State::Running; }
inline bool has_failed(const Handle& handle) { return handle != nullptr && handle->state == State::Failed; }

// As Coroutine::value().
inline void read(Task& reader, const Handle& handle) {
    if (has_failed(handle)) {
        handle->unread = false;
        reader.thrown = handle->thrown;
    } else if (handle == nullptr || handle->state != State::Finished) {
        reader.thrown = Valueless;
    }
}

class Run : Reference {
public:
    Trace operator()(const Program& program);

private:
    struct Token {
        Handle task{};
        Group* group = nullptr;
    };

    void note(int line, std::string_view what, int value = 0) {
        trace.entries.push_back({frame, line, what, value});
    }

    void note_state(int line);

    // Returns what it has caught.
    int catch_now(Task& task, int line, bool stops_too);

    void catch_errors(Task& task, int line, bool stops_too = false) {
        finally(task, [=, this, &task] { catch_now(task, line, stops_too); });
    }

    void push(Task& task, const Block& block, Group* scope) {
        for (auto at = block.rbegin(); at != block.rend(); ++at) {
            then(task, [this, &task, &statement = *at, scope] { perform(task, statement, scope); });
        }
    }

    Handle start_script(Task& starter, Group& group, const Block& block) {
        return start(starter, group, [&](Task& task) { push(task, block, nullptr); });
    }

    // Null if it is not alive.
    Handle target(Task& task, unsigned index);

    Group& owner(unsigned index, Group* scope) {
        return index != nearest_scope ? *owners_[index] : scope != nullptr ? *scope : *owners_[0];
    }

    Wait wait_of(Task& task, const Statement& wait);
    void wait_for(Task& task, const Statement& statement);
    Group& open_scope(Task& task);

    // A race or a when_all under way.
    struct Call {
        std::vector<Wait> waits;
        std::array<Handle, 2> children;
        bool is_race = false;
        bool stopped = false;
        int last = 0;
        int winner = -1;

        [[nodiscard]] int first_with(State state) const {
            for (int index = 0; index != 2; ++index) {
                const Handle& child = children[static_cast<std::size_t>(index)];
                if (child != nullptr && child->state == state) return index;
            }
            return -1;
        }
        void look_for_winner() {
            if (is_race && winner < 0) winner = first_with(State::Finished);
        }
    };

    // Once its scope has closed. A child that has finished wins a race, whatever else has happened.
    void conclude(Task& task, Call& call, int line);
    void report_left_behind(const Call& call, const Group& scope);

    void combine(Task& task, const Statement& statement);
    void destroy_object(Task& task, const Statement& statement, Group* scope);
    void handle(Task& task, const Statement& statement, Group* scope);
    void take_lock(Task& task, const Statement& statement);
    void start_into_handle(Task& task, const Statement& statement, Group* scope);
    void count_hold(const Token& token, int change);
    void keep(unsigned index, const Token& token);

    template <class Paused>
    void set_paused(Paused* what, bool paused) {
        if (what == nullptr) return;
        what->paused_itself = paused;
        refresh(*what);
    }

    void perform(Task& task, const Statement& statement, Group* scope);

    Task host_{.group = &root};
    int errors_ = 0;
    std::array<Handle, handle_count> handles_;
    bool has_left_one_ = false;
    std::array<Group*, owner_count> owners_{};
    std::array<Token, token_count> tokens_;
};

}  // namespace weft::model
