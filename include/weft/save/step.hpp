#pragma once

// What lies beneath Progress and its steps. Values cross it as text, so a game may have any nlohmann/json.

#include <weft/detail/escort.hpp>
#include <weft/detail/function_ref.hpp>
#include <weft/detail/list.hpp>
#include <weft/errors.hpp>
#include <weft/tween.hpp>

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

class Progresses;

namespace detail::save {

// The Progresses that a Progress is in, if that is known.
using GameRef = std::weak_ptr<const Progresses*>;

struct ProgressAccess;
struct Entry;
struct Node;
struct Script;
struct Sweep;
class Walker;

// Identifies a coroutine within a step. See strand.hpp.
using Strand = std::uint64_t;

// Children are known by the order of their starts, so a patch that adds or removes a start mixes them up. To
// detect that, children share a count of their parent's starts, taken at its next step or combinator.
struct Census {
    std::uint32_t starts = 0;    // 0 until counted
    std::uint32_t expected = 0;  // the count in the save, if that has a mark of one of these children
};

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
    std::shared_ptr<Census> census{};  // of its children since its last step
};

enum class TurnEnd : std::uint8_t { Value, Error, Break };

// One turn of one step, for as long as the calling coroutine is in it. Outside Progress::run it is not
// recorded, and its functions keep nothing.
class Step : Pinned {
public:
    enum class Kind : std::uint8_t {
        Wait,    // Loading may pass over it.
        Void,    // Loading may pass over it, and reports that.
        Valued,  // Loading needs its saved value.
        Fact,    // of remember(), which may be added to the past
    };
    using Body = std::function<void(Step&)>;

    static void take(std::string_view name, Kind kind, const Body& body);
    // The outermost. If the script has been run before, it is replaced with a copy.
    static void run_script(std::shared_ptr<Script>& script, const Body& body, const GameRef& game);

    ~Step();

    // Whether it lies in the past, so that its function must not run.
    [[nodiscard]] bool is_over() const noexcept { return is_over_; }
    [[nodiscard]] std::string_view saved_value() const;
    // Whether it has no saved value, and its script is matched by name.
    [[nodiscard]] bool may_lack_value() const noexcept;
    // Whether it is recorded, and the coroutine has not been stopped since it began.
    [[nodiscard]] bool goes_on() const noexcept;
    // Whether it is a tween that was saved as giving false.
    [[nodiscard]] bool has_saved_false() const noexcept { return saved_value_ == "false"; }
    // Whether a script has sent to this channel while catching up, which may repeat an item from before the
    // save.
    [[nodiscard]] bool may_have_resent(const void* channel) const noexcept;
    void finish(std::string_view value = {}) { conclude(TurnEnd::Value, value); }

    // What it keeps while it is unfinished, such as the state of a repeat.
    void keep_state(std::string_view state);
    // Forgets the steps inside it.
    void begin_turn();
    // The values that its wait had been handed.
    [[nodiscard]] std::vector<std::string_view> handed() const;
    // Its state, if it is resumed. Refuses the save if that has none.
    [[nodiscard]] std::optional<std::string_view> resumed_state() const;

    // The first member of a saved tween's frame function, which the scheduler calls.
    struct Paced {
        // Gives the next fraction, or 1 once the time is up.
        double advance() noexcept;

        Pace pace;
        Sweep* sweep;
    };
    struct Tween {
        const void* value;
        std::size_t size;
        bool can_have_holes;
        bool is_lost;
        TweenPoll::Ask ask;
        Paced& each_frame;  // the start of `frame_size` bytes
        std::size_t frame_size;
        FunctionRef<void(double, bool is_whole)> write;
    };
    // Calls `each` with every fraction that over() would give, except those that the scheduler writes for a
    // `tween`.
    void run_over(ClockId clock, double seconds, FunctionRef<void(double)> each, const Tween* tween,
                  SourceLocation where);
    // Gives false if a newer tween took any of its value. Once all is taken, its state is saved as `[]`.
    bool run_tween(ClockId clock, double seconds, const Tween& tween, SourceLocation where);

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
    void enter(Walker& walker, Entry& entry);
    void conclude(TurnEnd ending, std::string_view value);

    // For a script that is catching up. These are in replay/steps.cpp.
    [[nodiscard]] bool is_catching_up() const noexcept;
    bool come_to_turn(Walker& walker, std::string& name);
    void replay(Entry& entry);
    bool may_conclude(TurnEnd ending) const;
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
    static constexpr double found_ready = 1e300;  // the key of a wait that only loading has found ready

    ~Due() { unlink(); }

    Precedence precedence;
    std::uint64_t order = 0;
    Coroutine<> coroutine;
    Waker waker;
    bool has_waker = true;
    bool is_pulsed = false;
    const FunctionRef<void()>* prepare = nullptr;  // is called when catching up is over
};

// The wait of a step. It keeps the time that its wait has left, or that it has ended, and what it was handed.
class SavedWait {
public:
    // Adds each value that has been handed over, and a newline after it.
    using Peek = std::function<void(std::string&)>;

    // For a channel's wait, `give_back` puts back what it had been handed in the save, once catching up is
    // over. If such a wait is stopped, its item stays in the channel.
    SavedWait(Step& step, WaitRef wait, const Peek* peek = nullptr,
              const FunctionRef<void()>* give_back = nullptr);
    ~SavedWait();

    bool ready();
    void park(Waker waker);
    void withdraw();
    void unpaused();
    [[nodiscard]] WaitDescription describe() const { return wait_.describe(); }

    // For saving.
    [[nodiscard]] Precedence precedence() const noexcept;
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
class UnsavedPart : Pinned {
public:
    UnsavedPart() noexcept;
    ~UnsavedPart();

private:
    bool was_unsaved_ = false;
};

}  // namespace detail::save
}  // namespace weft
