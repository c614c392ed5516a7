#pragma once

// What a Progress keeps: a tree of the unfinished steps, each with what has happened in it, and when.

#include <weft/save/progress.hpp>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace weft::detail::save {

constexpr std::size_t most_bytes = std::size_t{64} << 20;
constexpr std::size_t most_depth = 256;  // of the text, and of steps

// A place in the one order of all that a scheduler's scripts do. The high bits count passes, and the gaps
// between them. The low bits count in twos, so that a step which a patch adds to the past can go between two
// others.
using Order = std::uint64_t;
constexpr unsigned bits_within_pass = 16;
constexpr Order pass_of(Order order) noexcept { return order >> bits_within_pass; }

// Finished turns of one step that are alike, and evenly spaced.
struct Turns {
    Order first = 0;  // at which it finished
    Order stride = 0;
    std::uint64_t count = 1;
    Strand by = 0;
    TurnEnd ending = TurnEnd::Value;

    [[nodiscard]] Order order_of(std::uint64_t turn) const noexcept { return first + turn * stride; }
};

// Something outside any step that decided a script's way: a race's winner, a child's end or stop, or a send.
struct Mark {
    enum class Kind : std::uint8_t { Race, Ended, Stopped, Sent };

    Order order = 0;
    Strand by = 0;
    Kind kind = Kind::Race;
    std::uint32_t winner = 0;  // of a race; for a child, the starts of its Census
};

// A coroutine's state at the save that no step's wait records, such as being woken or queued.
struct Waiter {
    Strand by = 0;
    Precedence precedence{};  // if it was running, or had been woken
    bool is_pulsed = false;   // What woke it will not come again.
    bool is_queued = false;   // for a lock
    TimeLeft spare{};         // from a tween that has just ended
};

// How far a step_over has come.
struct Sweep {
    double t = 0;          // the last that its function was given
    bool in_turn = false;  // That function has not returned.
    double length = -1;    // in seconds, if it is known
    double elapsed = 0;    // when t was found
    double rest = 0;       // what rounding has left out of that
    double since = 0;      // the time that has passed since

    // While a coroutine is in the step, more is added to `since`.
    Coroutine<> coroutine{};
    ClockId clock = ClockId::Game;
    double read_at = 0;
    bool is_tween = false;
    std::uint64_t holes = 0;  // of a tween's write right; see holes_now()

    [[nodiscard]] double since_now() const;
    [[nodiscard]] std::uint64_t holes_now() const noexcept;
    // As the scheduler's clocks do, this loses nothing to rounding. Gives `elapsed` and `rest`.
    [[nodiscard]] std::pair<double, double> plus(double seconds) const noexcept {
        const double sum = elapsed + seconds;
        const double lost = rest + (std::min(elapsed, seconds) - (sum - std::max(elapsed, seconds)));
        return {sum + lost, lost - ((sum + lost) - sum)};
    }
};

// The last turn of a step threw. If that error ends the script, the turn is reopened.
struct Failure {
    std::shared_ptr<Node> node;
    std::exception_ptr error;
    Order order;
};

// The turns of one name in one step.
struct Entry : Pinned {
    struct Turn {
        Order order;
        Strand by;
    };

    struct Delete {
        void operator()(Entry* entry) const noexcept {
            std::pmr::polymorphic_allocator<>(entry->home).delete_object(entry);
        }
    };
    using Pointer = std::unique_ptr<Entry, Delete>;

    Entry(std::string_view given, std::pmr::memory_resource* memory)
        : name(given), turns(memory), home(memory) {}
    ~Entry();

    // If it throws, nothing has changed.
    void add_turn(Order order, Strand by, TurnEnd ending, std::string_view value);
    void drop_last_turn() noexcept;
    void drop_open() noexcept;
    void drop_failure() noexcept;

    // The first loaded turn, finished or not, that the script has not come to.
    [[nodiscard]] std::optional<Turn> next() const noexcept;
    [[nodiscard]] bool next_is_finished() const noexcept { return unread_ != 0; }
    // Gives the outcome of that finished turn, and its value if it has one.
    TurnEnd read_next(std::string& value);
    // Only before it is run.
    void keep_turns(std::uint64_t count) noexcept;
    void rewind() noexcept { unread_ = done; }

    std::string name;
    std::uint64_t done = 0;
    std::pmr::vector<Turns> turns;
    std::pmr::memory_resource* home;
    std::string values;  // JSON, each with a newline after it: one for each finished turn, or none at all
    std::shared_ptr<Node> open;  // the next turn, if it has begun
    std::unique_ptr<Failure> failure;
    bool is_unused = false;   // It was loaded, and has not been asked for.
    bool was_passed = false;  // Loading passed it over. Cleared when it is met.

private:
    std::uint32_t next_value_ = 0;
    std::size_t next_turns_ = 0;
    std::uint64_t next_in_turns_ = 0;
    std::uint64_t unread_ = 0;
};

struct InNode;
struct InScript;

// A turn that has begun and not finished. While it has a runner, it is in that one's list.
struct Node : Link<Node> {
    Node(Node* within, std::string_view given,
         std::pmr::memory_resource* memory = std::pmr::new_delete_resource())
        : outer(within), name(given), depth(within != nullptr ? within->depth + 1 : 0), entries(memory) {}
    ~Node() { unlink(); }

    [[nodiscard]] Entry* find(std::string_view inner) const;
    Entry& add(std::string_view inner, std::pmr::memory_resource* memory = std::pmr::new_delete_resource());
    void remove(const Entry& inner) noexcept;
    void clear() noexcept;
    void forget_index() noexcept { index_ = nullptr; }

    // Whether a save would have it.
    [[nodiscard]] bool is_current() const noexcept;
    // Such as "fight/wave". It is empty for the script itself.
    [[nodiscard]] std::string path() const;
    [[nodiscard]] std::string path_to(std::string_view inner) const;

    Node* outer;  // null once it is over
    std::string name;
    std::size_t depth;  // 1 for the script itself
    Order began = 0;    // when it began, or last called Step::begin_turn()
    Strand by = 0;
    std::pmr::vector<Entry::Pointer> entries;  // in the order in which they were first asked for
    std::vector<Mark> marks;
    std::vector<Waiter> waiters;  // only until it has been loaded
    std::string state;            // JSON
    std::unique_ptr<Sweep> sweep;

    // Its wait, as it was loaded or left. While `wait` is set, ask that instead.
    std::optional<TimeLeft> time_left;
    Precedence due;
    std::string handed;  // as Entry::values
    SavedWait* wait = nullptr;

    Walker* runner = nullptr;
    List<Walker, InNode> children;                  // the live coroutines that were started in it
    bool is_loaded = false;                         // and not yet entered
    std::vector<std::pair<Order, Waiter>> stopped;  // waiters as they were before a stop
    Order left_at = 0;                              // by a stop or an error, or 0
    std::size_t marks_since_step = 0;

private:
    std::unique_ptr<std::unordered_map<std::string_view, Entry*>> index_;  // if there are many
};

class Session;
class Saves;

struct Script : Link<Script> {
    explicit Script(std::shared_ptr<Node> given = std::make_shared<Node>(nullptr, ""))
        : top(std::move(given)) {
        top->add("", top->entries.get_allocator().resource());
    }
    ~Script() { unlink(); }

    [[nodiscard]] Entry& root() const noexcept { return *top->entries.front(); }
    // What the patch has said of the step at this path, or of one around it.
    [[nodiscard]] std::optional<Added> how_added(std::string_view path) const;
    [[nodiscard]] bool is_running() const noexcept { return top->runner != nullptr; }
    // Meanwhile its record must not change, unless keep_original() has been called.
    [[nodiscard]] bool is_catching_up() const noexcept { return session != nullptr || !refusal.empty(); }

    std::shared_ptr<Node> top;  // Its only step is the script itself.
    bool by_name = false;
    bool was_running = false;    // when it was saved
    bool has_lost_some = false;  // when it was saved: see Loss
    std::string edits;  // the calls of rename() and forget() that it has had, each with a newline after it
    std::map<std::string, Added, std::less<>> added;
    Order last_step = 0;
    Order last_loaded = 0;
    // When it was last run again after a stop, or had to queue for a lock. It catches up no earlier than
    // that.
    Order resumed = 0;
    Order stopped_at = 0;
    std::vector<std::string> forgotten_unused;  // those that were in steps which have finished since
    std::vector<std::string> passed_over;

    std::shared_ptr<Saves> saves;     // from when it is run
    List<Walker, InScript> children;  // every live coroutine that it has started

    // While it is being loaded.
    Session* session = nullptr;
    std::size_t awaited_steps = 0;
    bool has_guessed_a_race = false;
    bool has_dropped_a_race = false;
    std::set<std::string> passed_over_once;
    std::vector<std::string> left_out;  // passed over, with a function, and not named by added()
    std::string came_instead;           // the first step that was passed over since it last met one
    std::string original;
    std::string refusal;
};

struct ProgressAccess {
    // Null until it is needed.
    static Script* of(const Progress& progress) noexcept { return progress.script_.get(); }
};

// The turn of that name that a save would have as unfinished, or null.
inline Node* unfinished(const Entry& entry) noexcept {
    return entry.open != nullptr && entry.open->left_at == 0 ? entry.open.get() : nullptr;
}

// Calls `visit(node, entry)` for each entry in and beneath `node`, and goes into those for which it gives
// true.
template <class Visit>
void for_each_entry(Node& node, const Visit& visit) {
    for (const Entry::Pointer& entry : node.entries) {
        if (visit(node, *entry) && entry->open != nullptr) for_each_entry(*entry->open, visit);
    }
}

void list_unused(Node& node, std::vector<std::string>& paths);
[[nodiscard]] std::vector<std::string> positions_of(const Script& script);

}  // namespace weft::detail::save
