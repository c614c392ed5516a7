#pragma once

#include "save/record/record.hpp"

#include <weft/scheduler.hpp>

namespace weft::detail::save {

// What the scripts of one scheduler share.
class Saves : public std::enable_shared_from_this<Saves> {
public:
    static std::shared_ptr<Saves> of(Scheduler& scheduler) {
        std::shared_ptr<void>& place = escorts_place(scheduler);
        // The outer pointer lasts only as long as the scheduler.
        if (place == nullptr) place = std::make_shared<std::shared_ptr<Saves>>(std::make_shared<Saves>());
        return *std::static_pointer_cast<std::shared_ptr<Saves>>(place);
    }

    Order next_order(std::uint64_t moment = current_moment()) noexcept {
        return last_ = std::exchange(moment_, moment) == moment ? last_ + 2
                                                                : (pass_of(last_) + 1) << bits_within_pass;
    }
    // All that happens from now on comes after this.
    void follow(Order loaded) noexcept {
        last_ = std::max(last_, loaded);
        moment_ = no_moment;
    }
    // Whether that was in the pass under way.
    [[nodiscard]] bool is_now(Order order) const noexcept {
        return moment_ == current_moment() && pass_of(order) == pass_of(last_);
    }

    // Gives a SaveError to on_error, unless one with this key has been given before.
    void report_once(const std::string& key, const std::string& message) {
        if (reported_.insert(key).second)
            errors.report("a saved script", std::make_exception_ptr(SaveError("weft: " + message)));
    }
    // Calls `function` at the start of the next Update, if this is still there.
    void post(Scheduler& scheduler, std::function<void(const std::shared_ptr<Saves>&)> function) {
        scheduler.post([weak = weak_from_this(), function = std::move(function)] {
            if (const std::shared_ptr<Saves> still = weak.lock()) function(still);
        });
    }

    ErrorSink errors;  // from when a script is run
    List<Script> running;
    bool will_look_for_quiet = false;
    bool has_told_of_loss = false;
    std::set<const void*> games_to_check;  // for scripts that nobody runs
    std::weak_ptr<Session> catching_up;
    std::vector<std::function<void()>> when_quiet;

private:
    static constexpr std::uint64_t no_moment = ~std::uint64_t{0};

    std::set<std::string> reported_;
    Order last_ = 0;
    std::uint64_t moment_ = no_moment;
};

// A coroutine that keeps the script from being saved, or null.
[[nodiscard]] Walker* find_busy(const Script& script);
// Throws SaveError if there is one.
void require_quiet(const Script& script);

// Calls what save_when_quiet() has put off, if it can. With `after_stop` it waits for the next Update, since
// the game may be shutting down.
void save_if_quiet(const std::shared_ptr<Saves>& saves, bool after_stop) noexcept;

// What a load would lose, or play again.
struct Loss {
    bool is_for_good;  // and not only played again
    std::string text;

    bool operator==(const Loss&) const = default;
};

// One for each line at which the script, or a child of it, is in something that a save does not keep.
[[nodiscard]] std::vector<Loss> find_losses(const Script& script);
// The text of a save that the game has asked for. What it loses is added to `reports`, to be called once the
// whole save is made, since on_error may change anything.
using Reports = std::vector<std::function<void()>>;
[[nodiscard]] std::string write_for_game(const Script* script, Reports& reports);
// For a script that begins to run from such a save.
void report_saved_loss(Script& script);

// For a script of `game` that begins to run: in a frame, reports those that were running in the save and are
// not now.
void look_for_forgotten_scripts(Saves& saves, const GameRef& game);

}  // namespace weft::detail::save
