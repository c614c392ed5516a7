#pragma once

// What a Progress keeps: a tree of the steps under way, each with the steps that have been finished in it.

#include <weft/scheduling/coroutine.hpp>

#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace weft::detail::save {

constexpr std::size_t most_bytes = std::size_t{64} << 20;
constexpr std::size_t most_depth = 256;  // of the text, and of steps

struct Node;

// A coroutine inside Progress::run. It outlives the coroutine for as long as a step remembers it.
struct User {
    std::shared_ptr<const User> starter;
    std::size_t depth = 0;
    std::uint64_t scope = 0;
    std::uint64_t began = 0;  // on the script's count of events
    std::uint64_t ended = ~std::uint64_t{0};
};

// A timed step, part of the way through.
struct Timer {
    enum class Kind : std::uint8_t { Seconds, Frames, Over };

    Kind kind = Kind::Seconds;
    ClockId clock = ClockId::Game;
    double amount = 0;        // what is left or, for Over, the fraction that has passed
    std::uint64_t order = 0;  // in which the script's waits were made

    // While a coroutine is in the step, `amount` is found from these.
    Coroutine<> coroutine{};
    double mark = 0;    // its deadline or, for Over, its start
    double length = 0;  // for Over

    [[nodiscard]] double amount_now() const;
};

// The turns of one name in one step.
struct Entry {
    explicit Entry(std::string_view given) : name(given) {}

    [[nodiscard]] bool has_values() const noexcept { return !value_ends.empty(); }
    [[nodiscard]] std::string_view value(std::uint64_t turn) const noexcept;
    void add_value(std::string_view text);

    std::string name;
    std::uint64_t done = 0;
    std::string values;  // JSON, with commas between. There is one for each finished turn, or none at all.
    std::vector<std::uint32_t> value_ends;
    std::shared_ptr<Node> open;  // the next turn, if it has begun
    bool is_unused = false;      // It was loaded, and has not been asked for.

    // Since the step that it is in was last entered.
    std::uint64_t next_turn = 0;
    std::shared_ptr<const User> user;
};

// A turn that has begun and not finished.
struct Node {
    Node(const std::shared_ptr<Node>& within, std::string_view given)
        : outer(within), name(given), depth(within != nullptr ? within->depth + 1 : 0) {}

    // Null if there is none.
    [[nodiscard]] const std::shared_ptr<Entry>* find(std::string_view inner) const;
    const std::shared_ptr<Entry>& add(std::shared_ptr<Entry> inner);
    void clear() noexcept;
    // Such as "fight/wave". It is empty for the outermost.
    [[nodiscard]] std::string path() const;
    [[nodiscard]] std::string path_to(std::string_view inner) const;

    std::weak_ptr<Node> outer;
    std::string name;
    std::size_t depth;
    std::vector<std::shared_ptr<Entry>> entries;  // in the order in which they were first asked for
    std::string state;                            // of a repeat, as JSON
    std::optional<Timer> timer;
    bool is_running = false;

private:
    std::unique_ptr<std::unordered_map<std::string_view, std::size_t>> index_;  // if there are many
};

// Whatever holds one of its nodes or entries must hold it too, and let go of it last.
struct Script {
    // The nodes and entries of a save lie side by side in this. Scattered over a used heap, they take half as
    // long again to load.
    std::pmr::monotonic_buffer_resource loaded{1536, std::pmr::new_delete_resource()};
    std::shared_ptr<Entry> root = std::make_shared<Entry>("");
    std::vector<std::string> forgotten_unused;  // those that were in steps which have finished since
    std::uint64_t events = 0;
    std::uint64_t loaded_orders = 0;  // Orders up to this are those of loaded waits.

    [[nodiscard]] bool is_running() const noexcept { return root->open != nullptr && root->open->is_running; }
};

// Calls `visit(node, entry)` for each entry in and beneath `node`, and goes into those for which it gives
// true.
template <class Visit>
void for_each_entry(const Node& node, const Visit& visit) {
    for (const std::shared_ptr<Entry>& entry : node.entries) {
        if (visit(node, *entry) && entry->open != nullptr) for_each_entry(*entry->open, visit);
    }
}

void list_unused(const Node& node, std::vector<std::string>& paths);

// In reader.cpp and writer.cpp. They throw SaveError.
std::shared_ptr<Script> read(std::string_view text);
std::string write(const Script& script);
// The text must be valid UTF-8.
void append_quoted(std::string& json, std::string_view text);

}  // namespace weft::detail::save
