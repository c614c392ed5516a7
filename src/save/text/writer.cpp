#include "save/record/walker.hpp"
#include "save/text/format.hpp"

namespace weft::detail::save {
namespace {

std::vector<Waiter> find_waiters(const Script& script, const Node& node) {
    std::vector<Waiter> waiters;
    const auto add = [&](const Walker& walker) {
        if (walker.place.node.get() != &node || walker.coroutine.is_done() ||
            standing_of(walker.coroutine).is_stopping)
            return;
        if (const std::optional<Waiter> waiter = walker.as_waiter()) waiters.push_back(*waiter);
    };
    if (node.runner != nullptr) add(*node.runner);
    for (const Walker& child : node.children) add(child);
    for (const auto& [order, waiter] : node.stopped) {
        if (script.stopped_at != 0 && pass_of(order) >= pass_of(script.stopped_at)) waiters.push_back(waiter);
    }
    return waiters;
}

class Writer {
public:
    Writer(const Script& script, bool has_lost_some) : script_(script) {
        text_.reserve(512);
        text_.append(R"({"format":")").append(format_name).append("\"");
        number("version", Progress::format_version);
        const bool is_as_loaded = script.saves == nullptr || script.is_catching_up();
        if (has_lost_some || (is_as_loaded && script.has_lost_some)) key("lost").append("true");
        if (script.by_name) key("by_name").append("true");
        if (!script.edits.empty()) append_quoted(key("edits"), script.edits);
        const Entry& root = script.root();
        const Walker* runner = script.top->runner;
        const bool runs = runner != nullptr && root.done == 0 && !standing_of(runner->coroutine).is_stopping;
        if (runs || (is_as_loaded && script.was_running)) key("running").append("true");
        if (script.resumed != 0 && root.done == 0) number("resumed", pass_of(script.resumed));
        const Node* open = root.open.get();
        if (root.done != 0) key("done").append("true");
        if (root.done != 0 && root.turns.front().ending == TurnEnd::Break) key("broke").append("true");
        if (!root.values.empty()) key("value").append(root.values).pop_back();
        if (open != nullptr) order_and_marks(*open);
        key("steps") += '[';
        if (open != nullptr) steps(*open, nullptr);
        text_.append("]}");
    }

    std::string take() {
        if (text_.size() <= most_bytes && !weight_.is_too_great()) return std::move(text_);
        throw SaveError(
            "weft: this save would be over 64 MiB, or have too many steps, and could not be loaded. Use "
            "repeat() for a long loop.");
    }

private:
    std::string& key(std::string_view name) { return text_.append(",\"").append(name).append("\":"); }
    // The shortest text that gives the same number back.
    void number(std::string_view name, auto value) {
        std::array<char, 32> digits{};
        char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
        key(name) += std::string_view(digits.data(), end);
    }
    void word(std::string_view name, std::string_view value) {
        key(name).append(1, '"').append(value) += '"';
    }
    void list(std::string_view name, const std::string& lines) {
        if (lines.empty()) return;
        const auto start = static_cast<std::ptrdiff_t>(key(name).size());
        text_.append(1, '[').append(lines).back() = ']';
        std::replace(text_.begin() + start, text_.end(), '\n', ',');
    }

    void order_and_marks(const Node& node) {
        append_turns(key("began") += '"', std::array{Turns{node.began, 0, 1, node.by}});
        text_ += '"';
        const std::vector<Waiter> waiters =
            script_.is_catching_up() || node.is_loaded ? node.waiters : find_waiters(script_, node);
        weight_.add_step(true, 0, node.marks.size() + waiters.size());
        if (!node.marks.empty()) {
            append_marks(key("marks") += '"', node.marks);
            text_ += '"';
        }
        if (!waiters.empty()) {
            append_waiters(key("waiters") += '"', waiters);
            text_ += '"';
        }
    }

    [[nodiscard]] std::uint64_t holes_of(const Sweep& kept) const noexcept {
        return script_.is_catching_up() ? kept.holes : kept.holes_now();
    }

    void sweep(const Sweep& kept) {
        number("t", kept.t);
        if (kept.in_turn) key("in_turn").append("true");
        if (kept.length >= 0) {
            number("length", kept.length);
            number("elapsed", kept.elapsed);
            if (kept.rest != 0) number("rest", kept.rest);
        }
        if (const std::uint64_t holes = holes_of(kept); holes != 0 && holes != lost_right)
            word("holes", std::to_string(holes));
        if (const double since = kept.since_now(); since != 0) number("since", since);
    }

    void wait(const Node& node) {
        const SavedWait* live = script_.is_catching_up() ? nullptr : node.wait;
        const std::optional<TimeLeft> left = live != nullptr ? live->time_left() : node.time_left;
        if (left && !(node.sweep != nullptr && node.sweep->in_turn)) {
            number(left->clock ? "seconds" : "frames", left->amount);
            if (left->clock) word("clock", clock_names[static_cast<std::size_t>(*left->clock)]);
        }
        const Precedence due = live != nullptr ? live->precedence() : node.due;
        if (due.stage == Precedence::Stage::None) return;
        word("due", stage_names[static_cast<std::size_t>(due.stage)]);
        if (due.key != 0) number("rank", due.key);
        list("handed", live != nullptr ? live->handed() : node.handed);
    }

    void steps(const Node& node, const std::size_t* within) {
        for (const Entry::Pointer& entry : node.entries) {
            const Node* open = unfinished(*entry);
            if (entry->done == 0 && open == nullptr) continue;
            const std::size_t index = count_++;
            append_quoted(text_.append(index != 0 ? "," : "").append(R"({"name":)"), entry->name);
            if (within != nullptr) number("in", *within);
            weight_.add_step(false, entry->turns.size(), 0);
            if (entry->done != 0) {
                append_turns(key("turns") += '"', entry->turns);
                text_ += '"';
                list("values", entry->values);
            }
            if (open != nullptr) {
                order_and_marks(*open);
                const bool is_idle = open->sweep != nullptr && holes_of(*open->sweep) == lost_right;
                if (!open->state.empty()) key("state").append(is_idle ? "[]" : open->state);
                if (open->sweep != nullptr) sweep(*open->sweep);
                wait(*open);
            }
            text_ += '}';
            if (open != nullptr) steps(*open, &index);
        }
    }

    const Script& script_;
    std::string text_;
    Weight weight_;
    std::size_t count_ = 0;
};

}  // namespace

std::string write(const Script& script, bool has_lost_some) {
    return script.is_catching_up() && !script.original.empty() ? script.original
                                                               : Writer(script, has_lost_some).take();
}

}  // namespace weft::detail::save
