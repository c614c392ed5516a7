#include "edges/save/format.hpp"
#include "edges/save/record.hpp"

#include <weft/edges/progress.hpp>

#include <algorithm>
#include <charconv>

namespace weft::detail::save {
namespace {

class Writer {
public:
    explicit Writer(const Script& script) {
        text_.reserve(512);
        text_.append(R"({"format":")").append(format_name).append(R"(","version":)");
        number(Progress::format_version);
        const Entry& root = *script.root;
        if (root.done != 0) text_.append(R"(,"done":true)");
        if (root.has_values()) text_.append(R"(,"value":)").append(root.values);
        text_.append(R"(,"steps":[)");
        if (root.open != nullptr) {
            for_each_entry(*root.open, [this](const Node& /*within*/, const Entry& entry) {
                if (entry.open != nullptr && entry.open->timer) orders_.push_back(entry.open->timer->order);
                return true;
            });
            std::ranges::sort(orders_);
            steps(*root.open, nullptr);
        }
        text_.append("]}");
    }

    std::string take() noexcept { return std::move(text_); }

private:
    // The shortest text that gives the same number back.
    void number(auto value) {
        std::array<char, 32> digits{};
        char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
        text_ += std::string_view(digits.data(), end);
    }
    void member(std::string_view key, auto value) {
        text_.append(",\"").append(key).append("\":");
        number(value);
    }

    void timer(const Timer& kept) {
        member(timer_keys[static_cast<std::size_t>(kept.kind)], kept.amount_now());
        if (kept.kind == Timer::Kind::Seconds) {
            text_.append(R"(,"clock":")").append(clock_names[static_cast<std::size_t>(kept.clock)]) += '"';
        }
        if (orders_.size() > 1)
            member("order", std::ranges::lower_bound(orders_, kept.order) - orders_.begin() + 1);
    }

    void steps(const Node& node, const std::size_t* within) {
        for (const std::shared_ptr<Entry>& entry : node.entries) {
            const std::size_t index = count_++;
            append_quoted(text_.append(index != 0 ? "," : "").append(R"({"name":)"), entry->name);
            if (within != nullptr) member("in", *within);
            if (entry->done != 0) member("done", entry->done);
            if (entry->value_ends.size() == entry->done && entry->done != 0) {
                text_.append(R"(,"values":[)").append(entry->values) += ']';
            }
            const Node* open = entry->open.get();
            if (open != nullptr) {
                text_.append(R"(,"under_way":true)");
                if (!open->state.empty()) text_.append(R"(,"state":)").append(open->state);
                if (open->timer) timer(*open->timer);
            }
            text_ += '}';
            if (open != nullptr) steps(*open, &index);
        }
    }

    std::string text_;
    std::vector<std::uint64_t> orders_;  // A wait's order is saved as its rank among these.
    std::size_t count_ = 0;
};

}  // namespace

void append_quoted(std::string& json, std::string_view text) {
    const auto is_plain = [](char c) {
        return static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
    };
    if (std::ranges::all_of(text, is_plain)) {
        json.append(1, '"').append(text) += '"';
    } else {
        json += nlohmann::json(text).dump();
    }
}

std::string write(const Script& script) {
    std::string text = Writer(script).take();
    if (text.size() <= most_bytes) return text;
    throw SaveError(
        "weft: this save would be over 64 MiB, and could not be loaded. Use repeat() for a long loop.");
}

}  // namespace weft::detail::save
