#pragma once

// What lies beneath Progress and its steps. Values cross it as text, so a game may have any nlohmann/json.

#include <weft/detail/escort.hpp>
#include <weft/detail/list.hpp>
#include <weft/errors.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// A save cannot be read, written or loaded, or a step's value cannot be kept.
class SaveError : public Error {
public:
    using Error::Error;
};

namespace detail::save {

struct Entry;
struct Node;
struct Script;
class Walker;

// Which of the coroutines in a step one is. See strand.hpp.
using Strand = std::uint64_t;

// Where in a script one coroutine is.
struct Place {
    std::shared_ptr<Script> script;
    std::shared_ptr<Node> node;  // null outside Progress::run
    Strand strand = 0;
    bool is_unsaved = false;

    // What it has done there.
    std::uint32_t marks = 0;  // since its last step
    std::uint64_t births = 0;
    std::uint64_t last_arms = 0;
    std::uint64_t arm = 0;
};

enum class Outcome : std::uint8_t { Value, Error, Break };

// One turn of one step, for as long as the calling coroutine is in it. Outside Progress::run it is not
// recorded, and its functions keep nothing.
class Step {
public:
    enum class Kind : std::uint8_t {
        Void,    // Loading may pass over it.
        Valued,  // It may not.
        Fact,    // of remember(), which may be added to the past
    };
    using Body = std::function<void(Step&)>;

    static void take(std::string_view name, Kind kind, const Body& body);
    // The outermost. If the script has been run before, it is replaced with a copy.
    static void run_script(std::shared_ptr<Script>& script, const Body& body);

    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();

    // Whether it lies in the past, so that its function must not run.
    [[nodiscard]] bool is_over() const noexcept { return is_over_; }
    [[nodiscard]] std::string_view saved_value() const;
    // Whether it has none, and its script is matched by name.
    [[nodiscard]] bool may_lack_value() const noexcept;
    // Whether it is recorded, and the coroutine has not been stopped since it began.
    [[nodiscard]] bool goes_on() const noexcept;
    [[nodiscard]] bool is_catching_up() const noexcept;
    void finish(std::string_view value = {}) { conclude(Outcome::Value, value); }

    // What it keeps while it is unfinished, such as the state of a repeat. Empty if there is none.
    [[nodiscard]] std::string_view state() const noexcept;
    void keep_state(std::string_view state);
    // Forgets the steps inside it.
    void begin_turn();
    // The values that its wait had been handed.
    [[nodiscard]] std::vector<std::string_view> handed() const;

    // Calls `each` with every fraction that over() would give. The state of a tween is saved as
    // `[]` once it has lost its claim.
    void run_over(ClockId clock, double seconds, const std::function<void(double)>& each,
                  SourceLocation where, bool is_tween = false);

    [[noreturn]] void refuse_to_keep(std::string_view why) const;
    [[noreturn]] void refuse_saved(std::string_view why) const;
    // Throws if a save cannot hold the text.
    void check_size(std::string_view value) const;
    // Throws if something was changed on the way from `saved` into its type, and back to `loaded`.
    void check_fit(std::string_view saved, std::string_view loaded) const;

private:
    friend class SavedWait;

    explicit Step(std::string_view name, Kind kind) noexcept : name_(name), kind_(kind) {}

    void begin(Walker& walker);
    void replay(Entry& entry);
    void enter(Walker& walker, Entry& entry);
    void conclude(Outcome outcome, std::string_view value);
    void wait_until_live(std::string_view note) const;
    [[nodiscard]] std::string path() const;

    std::string_view name_;  // Only begin() reads it: the caller's text may be gone after a wait.
    Kind kind_;
    bool is_over_ = false;
    bool is_concluded_ = false;
    bool is_resumed_ = false;  // It was unfinished in the save, and has not waited yet.
    std::uint32_t stops_before_ = 0;
    Place outer_;
    Entry* entry_ = nullptr;
    std::shared_ptr<Node> node_;  // null if it is over, or not recorded
    std::string saved_value_;
};

// A coroutine that had yet to run in the frame of the save. While it is linked, its turn is still to come.
struct Due : Link<Due> {
    static constexpr double found_ready =
        1e300;  // the key of a wait that was not due, and is ready on loading

    ~Due() { unlink(); }

    Turn turn;
    std::uint64_t order = 0;
    Coroutine<> coroutine;
    Waker waker;
    bool has_waker = true;
    bool is_pulsed = false;
};

// The wait of a step. It keeps the time that its wait has left, or that it has ended, and what it was handed.
class SavedWait {
public:
    // Adds each value that has been handed over, and a newline after it.
    using Peek = std::function<void(std::string&)>;

    // A wait that `gives_back` leaves what it was handed to its source if it is stopped, as a channel's does.
    SavedWait(Step& step, WaitRef wait, const Peek* peek = nullptr, bool gives_back = false) noexcept;
    SavedWait(const SavedWait&) = delete;
    SavedWait& operator=(const SavedWait&) = delete;
    ~SavedWait();

    bool ready();
    void park(Waker waker);
    void withdraw();
    void unpaused();
    [[nodiscard]] WaitDescription describe() const { return wait_.describe(); }

    // For saving.
    [[nodiscard]] Turn turn() const noexcept;
    [[nodiscard]] std::optional<TimeLeft> time_left() const;
    [[nodiscard]] std::string handed() const;
    // Its coroutine is about to be stopped.
    void keep_for_later();

private:
    Step& step_;
    WaitRef wait_;
    const Peek* peek_;
    bool is_resumed_;
    bool gives_back_;
    bool is_kept_ = false;
    bool is_parked_ = false;
    Due due_;
    std::optional<TimeLeft> deadline_;  // on the coroutine's own clock
};

// While one lives, the steps of the calling coroutine, and of those that it starts, just run.
class UnsavedPart {
public:
    UnsavedPart() noexcept;
    UnsavedPart(const UnsavedPart&) = delete;
    UnsavedPart& operator=(const UnsavedPart&) = delete;
    ~UnsavedPart();

private:
    bool was_unsaved_ = false;
};

}  // namespace detail::save
}  // namespace weft
