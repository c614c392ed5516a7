// Reads a save as a stream of events. It builds no tree of JSON, which would take many times the text's size.

#include "save/text/builder.hpp"
#include "save/text/values.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <istream>

namespace weft::detail::save {
namespace {

using nlohmann::json;
using namespace std::string_view_literals;

// A longer text is checked before anything is kept, so that a refusal takes little memory.
constexpr std::size_t most_read_at_once = std::size_t{256} * 1024;

[[noreturn]] void refuse(const std::string& why) {
    throw SaveError("weft: this save cannot be loaded: " + why + ".");
}

constexpr std::uint64_t newest_version = Progress::format_version;
constexpr std::size_t most_sorted = 65'536;  // Sorting takes many times a value's size in memory.

// Unknown keys are passed over, but one that is a single bit away from a known one stands for that, damaged.
bool is_damaged_key(std::string_view key) noexcept {
    constexpr std::array known{"name"sv,   "turns"sv,  "began"sv,     "in"sv,     "values"sv,  "seconds"sv,
                               "clock"sv,  "format"sv, "version"sv,   "steps"sv,  "running"sv, "resumed"sv,
                               "frames"sv, "marks"sv,  "waiters"sv,   "state"sv,  "due"sv,     "rank"sv,
                               "handed"sv, "t"sv,      "in_turn"sv,   "length"sv, "elapsed"sv, "rest"sv,
                               "since"sv,  "holes"sv,  "done"sv,      "value"sv,  "broke"sv,   "by_name"sv,
                               "edits"sv,  "lost"sv,   "under_way"sv, "order"sv};
    const auto is_one_bit_away = [key](std::string_view other) {
        int bits = 0;
        for (std::size_t at = 0; at != key.size() && key.size() == other.size(); ++at)
            bits += std::popcount(static_cast<unsigned char>(key[at] ^ other[at]));
        return bits == 1;
    };
    return std::ranges::find(known, key) == known.end() && std::ranges::any_of(known, is_one_bit_away);
}

// Anything but an array or an object.
struct Scalar {
    json::value_t type;
    std::string_view text;  // for a string, without quotes or escapes
    double number = 0;

    [[nodiscard]] bool is_number() const noexcept { return type == json::value_t::number_float; }
    [[nodiscard]] bool is_count() const noexcept {
        return is_number() && number >= 0 && number <= 0x1p53 && number == std::floor(number);
    }
    [[nodiscard]] std::uint64_t count() const noexcept {
        return is_count() ? static_cast<std::uint64_t>(number) : 0;
    }

    // These give false if it is of another type.
    bool get(std::string& into) const { return into = text, type == json::value_t::string; }
    bool get(bool& into) const noexcept { return into = text == "true", type == json::value_t::boolean; }
    bool get(double& into) const noexcept { return into = number, is_number(); }
    bool get(std::uint64_t& into) const noexcept { return into = count(), is_count(); }
};

// The save's own object is level 1, "steps" 2, a step 3, and its "values" or "handed" 4.
class Reader {
public:
    explicit Reader(bool is_dry_run) : builder_(is_dry_run), is_dry_run_(is_dry_run) {}

    // A fault of structure is named last, since a newer format may have any structure.
    std::shared_ptr<Script> finish() {
        if (!is_ours_) refuse(R"(it is not a save of weft's, which has "format": "weft-save")");
        if (!version_) refuse("it has no format version");
        if (*version_ == 0)
            refuse("its format version is not a whole number from 1 up, written without quotes");
        if (*version_ > newest_version) {
            refuse("it is in a newer format, version " + std::to_string(*version_) +
                   ", and this build reads up to " + std::to_string(newest_version));
        }
        require(has_steps_, "it has no list of steps");
        if (fault_.empty()) fault_ = builder_.finish(itself_, has_broken_);
        if (builder_.is_too_large()) refuse("it has too many steps, which would take over 256 MiB of memory");
        require(*version_ == 1 ? !builder_.has_orders : !builder_.has_counts,
                "its steps are of another version");
        require(*version_ == 1 || !builder_.has_empty_step, "a step has neither \"turns\" nor \"began\"");
        require(resumed_ < std::uint64_t{1} << 39, "\"resumed\" is out of range");
        if (!fault_.empty()) refuse("it is damaged: " + fault_);
        Script& script = *builder_.script;
        script.by_name = script.root().open != nullptr && (by_name_ || *version_ == 1);
        script.edits = edits_;
        script.resumed = resumed_ << bits_within_pass;
        script.last_loaded = std::max(script.last_loaded, script.resumed);
        script.was_running = was_running_ && script.root().done == 0;
        return builder_.script;
    }

    // What nlohmann/json calls.
    bool null() { return scalar({json::value_t::null, "null"}); }
    bool boolean(bool value) { return scalar({json::value_t::boolean, value ? "true" : "false"}); }
    bool number_integer(std::int64_t value) {
        return number_float(static_cast<double>(value), std::to_string(value));
    }
    bool number_unsigned(std::uint64_t value) {
        return number_float(static_cast<double>(value), std::to_string(value));
    }
    bool number_float(double value, const std::string& text) {
        return scalar({json::value_t::number_float, text, value});
    }
    bool string(std::string& text) { return scalar({json::value_t::string, text}); }
    static bool binary(json::binary_t& /*value*/) { return false; }
    bool start_object(std::size_t /*size*/) { return open('{'); }
    bool end_object() { return close('}'); }
    bool start_array(std::size_t /*size*/) { return open('['); }
    bool end_array() { return close(']'); }
    bool key(std::string& name) {
        if (copying_from_ == 0) {
            (level_ == 1 ? outer_key_ : key_).assign(name.data(), std::min<std::size_t>(name.size(), 32));
            if (fault_.empty() && is_damaged_key(name)) fault_ = "its key \"" + name + "\" has a flipped bit";
        } else if (is_kept()) {
            append_quoted(separated(), name);
            copy_ += ':';
            may_be_unsorted_ = may_be_unsorted_ || name < last_key_;
            last_key_ = std::move(name);
        }
        return true;
    }
    // The exception's own text may quote megabytes.
    [[noreturn]] bool parse_error(std::size_t position, const std::string& /*token*/,
                                  const json::exception& error) const {
        constexpr int number_overflow = 406;
        if (error.id == number_overflow) refuse("a number in it is too large");
        if (position > size) refuse("it is cut short");
        refuse("it is not valid JSON, at byte " + std::to_string(position));
    }

    std::size_t size = 0;

private:
    void require(bool holds, const char* otherwise) {
        if (!holds && fault_.empty()) fault_ = otherwise;
    }

    // What follows is a user's value, or something unknown. Its text is copied, or it is passed over.
    [[nodiscard]] bool is_at_value() const noexcept {
        if (level_ == 1) return outer_key_ == "value"sv;
        return level_ == 4 || (level_ == 3 && key_ == "state"sv);
    }
    [[nodiscard]] bool is_kept() const noexcept { return keeps_copy_ && !is_dry_run_ && fault_.empty(); }
    std::string& separated() {
        if (!copy_.empty() && copy_.back() != '[' && copy_.back() != '{' && copy_.back() != ':') copy_ += ',';
        return copy_;
    }
    void keep_value() {
        // An editor may have reordered the keys. A small value is put back as it was written.
        if (std::exchange(may_be_unsorted_, false) && is_kept() && copy_.size() <= most_sorted)
            copy_ = json::parse(copy_).dump();
        last_key_.clear();
        if (level_ == 3) {
            step_.state = is_kept() ? copy_ : "null";
        } else {
            ValueList& list = level_ == 1 ? itself_.values : key_ == "values"sv ? step_.values : step_.handed;
            require(++list.count == 1 || level_ != 1, "it has two values");
            if (is_kept()) list.lines.append(copy_) += '\n';
        }
        copy_.clear();
    }

    bool open(char bracket) {
        if (level_ == most_depth) refuse("it is nested over 256 deep");
        const bool is_structure =
            copying_from_ == 0 &&
            (bracket == '{' ? level_ == 0 || level_ == 2
                            : (level_ == 1 && outer_key_ == "steps"sv) ||
                                  (level_ == 3 && (key_ == "values"sv || key_ == "handed"sv)));
        if (is_structure) {
            if (level_ == 1) require(!std::exchange(has_steps_, true), "it has two lists of steps");
            if (level_ == 2) step_ = {};
        } else if (copying_from_ == 0) {
            keeps_copy_ = is_at_value();
            if (!keeps_copy_) field({json::value_t::object, {}});
            copying_from_ = level_;
        }
        if (!is_structure && is_kept()) separated() += bracket;
        ++level_;
        return true;
    }

    bool close(char bracket) {
        --level_;
        if (copying_from_ != 0) {
            if (is_kept()) copy_ += bracket;
            if (copying_from_ != level_) return true;
            copying_from_ = 0;
            if (keeps_copy_) keep_value();
        } else if (level_ == 2 && fault_.empty()) {
            fault_ = builder_.add(step_);
        }
        return true;
    }

    bool scalar(const Scalar& value) {
        if (copying_from_ == 0) keeps_copy_ = is_at_value();
        if (is_kept()) {
            value.type == json::value_t::string ? append_quoted(separated(), value.text)
                                                : static_cast<void>(separated() += value.text);
        }
        // nlohmann/json has put the locale's decimal point in.
        if (is_kept() && value.is_number())
            std::replace(copy_.end() - std::ssize(value.text), copy_.end(), ',', '.');
        if (copying_from_ == 0) keeps_copy_ ? keep_value() : field(value);
        return true;
    }

    // Unknown keys are passed over.
    void field(const Scalar& value) {
        const bool is_right = level_ == 1 ? outer_field(value) : level_ == 3 && step_field(value);
        if (is_right || !fault_.empty()) return;
        fault_ = level_ == 2 ? "a step is not an object"
                             : '"' + (level_ == 1 ? outer_key_ : key_) + "\" has the wrong type";
    }

    bool outer_field(const Scalar& value) {
        const std::string_view key = outer_key_;
        if (key == "format") is_ours_ = value.type == json::value_t::string && value.text == format_name;
        if (key == "version") version_ = value.count();
        if (key == "done")
            return itself_.done = value.text == "true" ? 1 : 0, value.type == json::value_t::boolean;
        if (key == "broke") return value.get(has_broken_);
        if (key == "edits") return value.get(edits_);
        if (key == "lost") return value.get(builder_.script->has_lost_some);
        if (key == "resumed") return value.get(resumed_);
        if (key == "running") return value.get(was_running_);
        if (key == "by_name") return value.get(by_name_);
        if (key == "began") return value.get(itself_.began);
        if (key == "marks") return value.get(itself_.marks);
        if (key == "waiters") return value.get(itself_.waiters);
        return key != "steps";
    }

    bool step_field(const Scalar& value) {
        const std::string_view key = key_;
        const auto sweep = [this]() -> Sweep& { return step_.sweep ? *step_.sweep : step_.sweep.emplace(); };
        if (key == "name") return value.get(step_.name.emplace());
        if (key == "in") return value.get(step_.in.emplace());
        if (key == "turns") return value.get(step_.turns);
        if (key == "began") return value.get(step_.began);
        if (key == "seconds") return value.get(step_.seconds.emplace());
        if (key == "clock") return value.get(step_.clock.emplace());
        if (key == "frames") return value.get(step_.frames.emplace());
        if (key == "marks") return value.get(step_.marks);
        if (key == "waiters") return value.get(step_.waiters);
        if (key == "due") return value.get(step_.due.emplace());
        if (key == "rank") return value.get(step_.rank);
        if (key == "t") return value.get(sweep().t);
        if (key == "in_turn") return value.get(sweep().in_turn);
        if (key == "length") return value.get(sweep().length);
        if (key == "elapsed") return value.get(sweep().elapsed);
        if (key == "rest") return value.get(sweep().rest);
        if (key == "since") return value.get(sweep().since);
        if (key == "holes") {
            const char* end = value.text.data() + value.text.size();
            return value.type == json::value_t::string &&
                   std::from_chars(value.text.data(), end, sweep().holes).ptr == end;
        }
        if (key == "done") return value.get(step_.done);
        if (key == "under_way") return value.get(step_.under_way);
        if (key == "order") return value.get(step_.order);
        return key != "values" && key != "handed";
    }

    Builder builder_;
    bool is_dry_run_;
    std::size_t level_ = 0;
    std::string outer_key_;
    std::string key_;
    StepFields step_;
    std::size_t copying_from_ = 0;  // the level at which the value under way began, or 0
    bool keeps_copy_ = false;
    std::string copy_;
    std::string last_key_;
    bool may_be_unsorted_ = false;

    bool is_ours_ = false;
    std::optional<std::uint64_t> version_;
    StepFields itself_;
    std::string edits_;
    bool by_name_ = false;
    bool was_running_ = false;
    std::uint64_t resumed_ = 0;
    bool has_broken_ = false;
    bool has_steps_ = false;
    std::string fault_;
};

std::shared_ptr<Script> read_once(std::string_view text, bool is_dry_run) {
    Reader reader(is_dry_run);
    reader.size = text.size();
    try {
        json::sax_parse(text, &reader);
        return reader.finish();
    } catch (const std::bad_alloc&) {
        refuse("there is not enough memory for it");
    }
}

std::string_view checked(std::string_view text) {
    if (text.size() > most_bytes) refuse("it is over 64 MiB");
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
        refuse("it is UTF-16, and must be UTF-8");
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos) refuse("it is empty");
    if (text[first] != '{') refuse("it is not a save of weft's, which is a JSON object");
    // nlohmann/json takes a NUL for the end.
    if (text.find('\0') != std::string_view::npos)
        refuse("it has a NUL byte in it, as a file that is cut short or UTF-16 may");
    return text;
}

// Finds where each script's object begins and ends, by how far the parser has read.
class Splitter : public std::streambuf, public nlohmann::json_sax<json> {
public:
    explicit Splitter(std::string_view text) : text_(text) {
        char* begin = const_cast<char*>(text.data());
        setg(begin, begin, begin + text.size());
    }

    bool key(std::string& name) override {
        if (level_ <= 2) (level_ == 1 ? key_ : name_) = name;
        return true;
    }
    bool string(std::string& text) override {
        if (level_ == 1 && key_ == "format") format = text;
        return null();
    }
    bool number_unsigned(std::uint64_t number) override {
        if (level_ == 1 && key_ == "version") version = number;
        return null();
    }
    bool start_object(std::size_t /*size*/) override {
        if (level_ == most_depth + 2) refuse("it is nested over 256 deep");
        if (level_ == 1 && key_ == "scripts") has_scripts = true;
        if (level_++ == 2) start_ = position() - 1;
        return true;
    }
    bool end_object() override {
        if (--level_ == 2 && key_ == "scripts" &&
            !scripts.emplace(name_, text_.substr(start_, position() - start_)).second)
            refuse("it is damaged: it has two scripts named '" + brief(name_) + "'");
        return true;
    }
    bool start_array(std::size_t size) override {
        return null() && (level_ != 1 || key_ != "scripts") && start_object(size);
    }
    bool end_array() override { return --level_, true; }
    bool null() override { return level_ != 2 || key_ != "scripts"; }
    bool boolean(bool /*value*/) override { return null(); }
    bool number_integer(std::int64_t /*value*/) override { return null(); }
    bool number_float(double /*value*/, const std::string& /*text*/) override { return null(); }
    bool binary(json::binary_t& /*value*/) override { return false; }
    bool parse_error(std::size_t at, const std::string& /*token*/,
                     const json::exception& /*error*/) override {
        refuse(at > text_.size() ? "it is cut short" : "it is not valid JSON, at byte " + std::to_string(at));
    }

    std::map<std::string, std::string_view> scripts;
    std::uint64_t version = 0;
    std::string format;
    bool has_scripts = false;

private:
    [[nodiscard]] std::size_t position() const { return static_cast<std::size_t>(gptr() - eback()); }

    std::string_view text_;
    std::string key_;
    std::string name_;
    std::size_t level_ = 0;
    std::size_t start_ = 0;
};

}  // namespace

std::map<std::string, std::string_view> split_game(std::string_view text, OneScript one_script) {
    Splitter splitter(checked(text));
    std::istream stream(&splitter);
    const bool is_sound = json::sax_parse(stream, static_cast<nlohmann::json_sax<json>*>(&splitter));
    if (one_script == OneScript::Accept && splitter.format == format_name) return {{"", text}};
    if (is_sound && splitter.format != game_format_name)
        refuse(R"(it is not a save of a Progresses, which has "format": "weft-saves")");
    if (splitter.version > newest_version)
        refuse("it is in a newer format, version " + std::to_string(splitter.version));
    if (!is_sound || !splitter.has_scripts || splitter.version == 0)
        refuse("it is damaged: it needs a version, and an object for each script");
    return std::move(splitter.scripts);
}

std::shared_ptr<Script> read(std::string_view text) {
    text = checked(text);
    if (text.size() > most_read_at_once) {
        if (text[text.find_last_not_of(" \t\r\n")] != '}') refuse("it is cut short");
        read_once(text, true);
    }
    return read_once(text, false);
}

}  // namespace weft::detail::save
