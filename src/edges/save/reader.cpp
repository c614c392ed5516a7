// Reads a save as a stream of events. It builds no tree of JSON, which would take many times the text's size.

#include "edges/save/builder.hpp"
#include "edges/save/format.hpp"
#include "edges/save/values.hpp"

#include <weft/edges/progress.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail::save {
namespace {

using nlohmann::json;
using namespace std::string_view_literals;

// A longer text is checked before anything is kept, so that a refusal takes little memory.
constexpr std::size_t most_read_at_once = std::size_t{256} * 1024;

[[noreturn]] void refuse(const std::string& why) {
    throw SaveError("weft: this save cannot be loaded: " + why + ".");
}

constexpr std::size_t most_sorted = 65'536;  // Sorting takes many times a value's size in memory.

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
};

// The save's own object is level 1, "steps" 2, a step 3, and its "values" 4.
class Reader {
public:
    explicit Reader(bool is_dry_run) : builder_(is_dry_run), is_dry_run_(is_dry_run) {}

    // A fault of structure is named last, since a newer format may have any structure.
    std::shared_ptr<Script> finish() {
        if (!is_ours_) refuse(R"(it is not a save of weft's, which has "format": "weft-save")");
        if (version_ == 0) refuse("it has no format version");
        if (version_ > Progress::format_version) {
            refuse("it is in a newer format, version " + std::to_string(version_) +
                   ", and this build reads up to " + std::to_string(Progress::format_version));
        }
        Entry& root = *builder_.script->root;
        require(has_steps_, "it has no list of steps");
        require(root.done != 0 ? !has_a_step_ : !has_value_, "it is both done and not done");
        if (fault_ != nullptr) refuse(std::string("it is damaged: ") + fault_);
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
    void require(bool holds, const char* otherwise) noexcept {
        if (!holds && fault_ == nullptr) fault_ = otherwise;
    }

    // What follows is a user's value, or something unknown. Its text is copied, or it is passed over.
    [[nodiscard]] bool is_at_value() const noexcept {
        if (level_ == 1) return outer_key_ == "value"sv;
        return level_ == 4 || (level_ == 3 && key_ == "state"sv);
    }
    [[nodiscard]] bool is_kept() const noexcept { return keeps_copy_ && !is_dry_run_ && fault_ == nullptr; }
    std::string& separated() {
        if (!copy_.empty() && copy_.back() != '[' && copy_.back() != '{' && copy_.back() != ':') copy_ += ',';
        return copy_;
    }
    void keep_value() {
        // An editor may have reordered the keys. A small value is put back as it was written.
        if (std::exchange(may_be_unsorted_, false) && is_kept() && copy_.size() <= most_sorted)
            copy_ = value_text(parse_value(copy_));
        last_key_.clear();
        if (level_ == 1) {
            require(!std::exchange(has_value_, true), "it has two values");
            if (is_kept()) builder_.script->root->add_value(copy_);
        } else if (level_ == 3) {
            step_.state = is_kept() ? copy_ : "null";
        } else {
            ++step_.value_count;
            if (is_kept()) step_.values.add_value(copy_);
        }
        copy_.clear();
    }

    bool open(char bracket) {
        if (level_ == most_depth) refuse("it is nested over 256 deep");
        const bool is_structure =
            copying_from_ == 0 && (bracket == '{' ? level_ == 0 || level_ == 2
                                                  : (level_ == 1 && outer_key_ == "steps"sv) ||
                                                        (level_ == 3 && key_ == "values"sv));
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
        } else if (level_ == 2 && fault_ == nullptr) {
            has_a_step_ = true;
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
        constexpr const char* wrong_type = "a part of it has the wrong type";
        const bool is_boolean = value.type == json::value_t::boolean;
        if (level_ == 2) return require(false, wrong_type);
        if (level_ == 1) {
            if (outer_key_ == "format"sv)
                is_ours_ = value.type == json::value_t::string && value.text == format_name;
            if (outer_key_ == "version"sv) version_ = value.count();
            if (outer_key_ == "done"sv) builder_.script->root->done = value.text == "true" ? 1 : 0;
            return require(outer_key_ != "steps"sv && (outer_key_ != "done"sv || is_boolean), wrong_type);
        }
        if (key_ == "name"sv) {
            require(value.type == json::value_t::string, wrong_type);
            step_.name = is_dry_run_ ? std::string_view() : value.text;
        } else if (key_ == "done"sv || key_ == "in"sv || key_ == "order"sv) {
            require(value.is_count(), wrong_type);
            (key_ == "done"sv ? step_.done
             : key_ == "in"sv ? step_.in.emplace()
                              : step_.order) = value.count();
        } else if (key_ == "under_way"sv) {
            require(is_boolean, wrong_type);
            step_.under_way = value.text == "true";
        } else if (key_ == "clock"sv) {
            const auto* found = std::ranges::find(clock_names, value.text);
            require(found != clock_names.end(), "a step has an unknown clock");
            step_.clock = static_cast<ClockId>(found - clock_names.begin());
        } else if (const auto* kind = std::ranges::find(timer_keys, key_); kind != timer_keys.end()) {
            require(value.is_number() && !step_.timer, wrong_type);
            step_.timer = static_cast<Timer::Kind>(kind - timer_keys.begin());
            step_.amount = value.number;
        } else {
            require(key_ != "values"sv, wrong_type);
        }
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
    std::uint64_t version_ = 0;
    bool has_steps_ = false;
    bool has_a_step_ = false;
    bool has_value_ = false;
    const char* fault_ = nullptr;
};

std::shared_ptr<Script> read_once(std::string_view text, bool is_dry_run) {
    Reader reader(is_dry_run);
    reader.size = text.size();
    json::sax_parse(text, &reader);
    return reader.finish();
}

}  // namespace

std::shared_ptr<Script> read(std::string_view text) {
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
    if (text.size() > most_read_at_once) {
        if (text[text.find_last_not_of(" \t\r\n")] != '}') refuse("it is cut short");
        read_once(text, true);
    }
    return read_once(text, false);
}

}  // namespace weft::detail::save
