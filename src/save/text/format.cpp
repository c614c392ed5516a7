#include "save/text/format.hpp"

#include <nlohmann/json.hpp>

namespace weft::detail::save {
namespace {

// An order always has as many digits, so that a save does not grow with time.
constexpr std::size_t order_digits = 14;
constexpr Order last_order = Order{1} << 55U;

void append_hex(std::string& text, char before, std::uint64_t number, std::size_t least_digits = 0) {
    std::array<char, 16> digits{};
    const auto size = static_cast<std::size_t>(
        std::to_chars(digits.data(), digits.data() + digits.size(), number, 16).ptr - digits.data());
    if (before != '\0') text += before;
    text.append(least_digits - std::min(size, least_digits), '0').append(digits.data(), size);
}

class Words {
public:
    explicit Words(std::string_view text) noexcept : rest_(text) {}

    bool take(char sign) noexcept {
        if (!rest_.starts_with(sign)) return false;
        rest_.remove_prefix(1);
        return true;
    }
    std::uint64_t number(std::uint64_t most = ~std::uint64_t{0}) noexcept {
        std::uint64_t value = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, 16);
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        require(error == std::errc() && value <= most);
        return value;
    }
    std::size_t one_of(std::span<const std::string_view> names) noexcept {
        const std::string_view name = rest_.substr(0, rest_.find_first_of("=!?+@ "));
        rest_.remove_prefix(name.size());
        const auto found = std::ranges::find(names, name);
        require(found != names.end());
        return is_sound_ ? static_cast<std::size_t>(found - names.begin()) : 0;
    }
    void require(bool holds) noexcept { is_sound_ = is_sound_ && holds; }
    // Reads the end of a word.
    Strand strand() noexcept {
        const Strand by = take('@') ? number() : 0;
        require(rest_.empty() || take(' '));
        return by;
    }
    [[nodiscard]] bool has_more() const noexcept { return is_sound_ && !rest_.empty(); }
    [[nodiscard]] bool is_sound() const noexcept { return is_sound_; }

private:
    std::string_view rest_;
    bool is_sound_ = true;
};

}  // namespace

void append_turns(std::string& text, std::span<const Turns> turns) {
    for (const Turns& some : turns) {
        append_hex(text, &some != turns.data() ? ' ' : '\0', some.first, order_digits);
        if (some.count != 1) {
            append_hex(text, '+', some.stride);
            append_hex(text, '*', some.count);
        }
        if (some.ending != TurnEnd::Value) text += some.ending == TurnEnd::Error ? '!' : '~';
        if (some.by != 0) append_hex(text, '@', some.by);
    }
}

void append_marks(std::string& text, std::span<const Mark> marks) {
    for (const Mark& mark : marks) {
        append_hex(text, &mark != marks.data() ? ' ' : '\0', mark.order, order_digits);
        if (mark.kind != Mark::Kind::Race)
            text += mark.kind == Mark::Kind::Ended ? '.' : mark.kind == Mark::Kind::Stopped ? '#' : '>';
        if (mark.kind == Mark::Kind::Race || mark.winner != 0) append_hex(text, '=', mark.winner);
        if (mark.by != 0) append_hex(text, '@', mark.by);
    }
}

void append_waiters(std::string& text, std::span<const Waiter> waiters) {
    for (const Waiter& waiter : waiters) {
        if (&waiter != waiters.data()) text += ' ';
        text += stage_names[static_cast<std::size_t>(waiter.precedence.stage)];
        if (waiter.precedence.stage != Precedence::Stage::None && waiter.precedence.key >= 0)
            append_hex(text, '=', static_cast<std::uint64_t>(waiter.precedence.key));
        if (waiter.is_pulsed) text += '!';
        if (waiter.is_queued) text += '?';
        if (waiter.spare.clock) {
            append_hex(text, '+', std::bit_cast<std::uint64_t>(waiter.spare.amount));
            text.append(1, ':').append(clock_names[static_cast<std::size_t>(*waiter.spare.clock)]);
        }
        if (waiter.by != 0) append_hex(text, '@', waiter.by);
    }
}

bool parse_waiters(std::string_view text, const std::function<void(const Waiter&)>& visit) {
    Words words(text);
    while (words.has_more()) {
        Waiter waiter;
        waiter.precedence.stage = static_cast<Precedence::Stage>(words.one_of(stage_names));
        waiter.precedence.key =
            words.take('=') ? static_cast<double>(words.number(last_order)) : Precedence::running;
        waiter.is_pulsed = words.take('!');
        waiter.is_queued = words.take('?');
        if (words.take('+')) {
            waiter.spare.amount = std::bit_cast<double>(words.number());
            words.require(waiter.spare.amount >= 0 && waiter.spare.amount < 1e300 && words.take(':'));
            waiter.spare.clock = static_cast<ClockId>(words.one_of(clock_names));
        }
        words.require(waiter.precedence.stage != Precedence::Stage::None || waiter.is_queued ||
                      waiter.spare.clock);
        waiter.by = words.strand();
        if (words.is_sound()) visit(waiter);
    }
    return words.is_sound();
}

bool parse_turns(std::string_view text, const std::function<void(const Turns&)>& visit) {
    Words words(text);
    while (words.has_more()) {
        Turns turns{words.number(last_order)};
        if (words.take('+')) {
            turns.stride = words.number(last_order);
            words.require(words.take('*'));
            turns.count = words.number(last_order / std::max<Order>(turns.stride, 1) + 1);
            words.require(turns.count != 0 && turns.order_of(turns.count - 1) <= last_order);
        }
        turns.ending = words.take('!') ? TurnEnd::Error : words.take('~') ? TurnEnd::Break : TurnEnd::Value;
        turns.by = words.strand();
        if (words.is_sound()) visit(turns);
    }
    return words.is_sound();
}

bool parse_marks(std::string_view text, const std::function<void(const Mark&)>& visit) {
    Words words(text);
    while (words.has_more()) {
        Mark mark{words.number(last_order)};
        mark.kind = words.take('.')   ? Mark::Kind::Ended
                    : words.take('#') ? Mark::Kind::Stopped
                    : words.take('>') ? Mark::Kind::Sent
                                      : Mark::Kind::Race;
        const bool has_number = words.take('=');
        words.require(has_number || mark.kind != Mark::Kind::Race);
        if (has_number) mark.winner = static_cast<std::uint32_t>(words.number(~std::uint32_t{0}));
        mark.by = words.strand();
        if (words.is_sound()) visit(mark);
    }
    return words.is_sound();
}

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

}  // namespace weft::detail::save
