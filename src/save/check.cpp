#include "save/record/saves.hpp"
#include "save/record/walker.hpp"
#include "save/replay/refusal.hpp"
#include "save/text/format.hpp"

#include <weft/diagnostics.hpp>
#include <weft/save/save_check.hpp>
#include <weft/when_each.hpp>

namespace weft::detail::save {
namespace {

// How long children are watched that outlive the scripts.
constexpr std::size_t frames_after_the_end = 120;

// What a game must bring back for its scripts, in a form that only serves to compare.
struct Setting {
    std::size_t paused_owners = 0;
    double time_scales = 0;
    std::size_t running_scripts = 0;
};

// The game as it was after so many frames, before or after the input for the next.
struct Moment {
    std::size_t frames = 0;
    bool has_had_input = false;
    std::shared_ptr<void> world;
    ClockState clocks;
    std::optional<std::map<std::string, std::string>> saves;  // none if a script could not be saved
    std::vector<std::string> positions;
    std::string unsaved_wait;  // one that a coroutine was in, with the remedy
    bool is_done = false;
    Setting setting{};
};

std::string describe_unsaved_wait(const Walker& walker) {
    if (walker.place.node == nullptr || walker.place.node->wait != nullptr) return {};
    const Standing standing = standing_of(walker.coroutine);
    if (standing.holds_value) {
        return "What had ended the wait" + at_line(standing.waiting_at) +
               " is lost, since that wait is not a step. Write step(name, signal) or step(name, event).";
    }
    return standing.waits_for_time && walker.place.is_unsaved
               ? "An unsaved() function, which a load starts again or loses, changes the world or delays a "
                 "step."
               : "";
}

// The game, running in a scheduler of its own from some moment on.
class Play {
public:
    Play(const Moment& from, const CheckedGame& game, const SaveCheckOptions& options, bool sets_clocks)
        : world_(game.copy(from.world.get())),
          game_(game),
          options_(options),
          scheduler_({.on_error =
                          [this](const ErrorReport& report) {
                              if (error_ == nullptr) error_ = report.error;
                          }}),
          owner_(scheduler_),
          frames_(from.frames),
          has_had_input_(from.has_had_input) {
        if (from.saves) {
            for (const auto& [name, text] : *from.saves) saves_.emplace(name, Progress::from_json(text));
        }
        if (options.patch) options.patch(saves_);
        if (game.is_one_script && saves_.size() > saves_.count(""))
            throw UsageError(
                "weft: check_saves() has one script, whose name is \"\": write saves[\"\"] in its patch.");
        if (sets_clocks) scheduler_.set_clocks(from.clocks);
        if (options.before_frame) options.before_frame(frames_, scheduler_, owner_);
        started_ = game.start(world_.get(), scheduler_, owner_, saves_);
        pass_errors_on();
    }
    // The scripts may use the game's members as they unwind.
    ~Play() { scheduler_.stop_all_coroutines(); }

    // To the next moment.
    void advance() {
        if (started_.input && !std::exchange(has_had_input_, true)) {
            started_.input(frames_);
        } else {
            scheduler_.tick(options_.dts[frames_++ % options_.dts.size()]);
            has_had_input_ = false;
            if (options_.before_frame) options_.before_frame(frames_, scheduler_, owner_);
        }
        pass_errors_on();
    }

    [[nodiscard]] bool is_done() const noexcept {
        return std::ranges::all_of(saves_, [](const auto& save) { return save.second.is_done(); });
    }
    [[nodiscard]] bool is_idle() const noexcept { return scheduler_.coroutine_count() == 0; }
    [[nodiscard]] bool is_as(const Moment& moment) const {
        if (started_.store) started_.store();
        return game_.equal(world_.get(), moment.world.get()) && is_done() == moment.is_done;
    }
    [[nodiscard]] std::vector<std::string> passed_over() const { return of_all(&Progress::passed_over); }

    Setting setting() {
        Setting found{0, scheduler_.time_scale(), 0};
        for (const OwnerInfo& owner : scheduler_.owners()) {
            found.paused_owners += owner.paused ? 1 : 0;
            found.time_scales += owner.time_scale - 1;
        }
        for ([[maybe_unused]] const Script& script : Saves::of(scheduler_)->running) ++found.running_scripts;
        return found;
    }

    Moment moment() {
        if (started_.store) started_.store();
        Moment now{frames_,
                   has_had_input_,
                   game_.copy(world_.get()),
                   scheduler_.clocks(),
                   {},
                   of_all(&Progress::positions),
                   find_unsaved_wait(),
                   is_done(),
                   setting()};
        if (!saves_.can_save()) return now;
        now.saves.emplace();
        // Not to_json(), which reports what may be lost: the check finds out what is.
        for (const auto& [name, progress] : saves_)
            now.saves->emplace(name, ProgressAccess::of(progress) != nullptr
                                         ? write(*ProgressAccess::of(progress))
                                         : progress.to_json());
        return now;
    }

private:
    void pass_errors_on() const {
        if (error_ != nullptr) std::rethrow_exception(error_);
    }

    [[nodiscard]] std::vector<std::string> of_all(std::vector<std::string> (Progress::*paths)() const) const {
        std::vector<std::string> all;
        for (const auto& [name, progress] : saves_) {
            for (const std::string& path : (progress.*paths)())
                all.push_back(name.empty() ? path : std::string(name).append(": ") += path);
        }
        return all;
    }

    std::string find_unsaved_wait() {
        std::string found;
        for (const Script& script : Saves::of(scheduler_)->running) {
            for_each_entry(*script.top, [&](const Node& /*within*/, const Entry& entry) {
                const Node* node = unfinished(entry);
                if (node == nullptr) return false;
                if (found.empty() && node->runner != nullptr) found = describe_unsaved_wait(*node->runner);
                for (const Walker& child : node->children) {
                    if (found.empty()) found = describe_unsaved_wait(child);
                }
                return true;
            });
        }
        for (const auto& [name, progress] : saves_) {
            if (!found.empty() || ProgressAccess::of(progress) == nullptr) continue;
            if (const std::vector<Loss> losses = find_losses(*ProgressAccess::of(progress)); !losses.empty())
                found = losses[0].text + '.';
        }
        return found;
    }

    const std::shared_ptr<void> world_;
    Progresses saves_;
    const CheckedGame& game_;
    const SaveCheckOptions& options_;
    std::exception_ptr error_;
    Scheduler scheduler_;
    Owner owner_;
    CheckedGame::Started started_;
    std::size_t frames_;
    bool has_had_input_;
};

std::string place_of(const Moment& moment) {
    return "frame " + std::to_string(moment.frames) + (moment.has_had_input ? ", after its input" : "") +
           in_steps(moment.positions);
}

class Check {
public:
    Check(const void* world, const CheckedGame& game, const SaveCheckOptions& options)
        : game_(game), options_(options) {
        start_.world = game.copy(world);
        if (!options.from.empty()) {
            const auto parts = split_game(options.from, OneScript::Accept);
            start_.saves.emplace(parts.begin(), parts.end());
        }
        Play play(start_, game, options, false);
        passed_at_first_ = play.passed_over();
        for (std::size_t last_frame = options.most_frames;; play.advance()) {
            const Moment& now = played_.emplace_back(play.moment());
            if (now.is_done) last_frame = std::min(last_frame, now.frames + frames_after_the_end);
            if (now.frames >= last_frame || (now.is_done && play.is_idle())) break;
        }
        if (played_.back().is_done || options.endless) return;
        if (played_.back().setting.running_scripts == 0) {
            throw SaveError("weft: check_saves() has not seen the end: a script is unfinished" +
                            in_steps(played_.back().positions) +
                            ", and has been stopped or never run. Have the game run it, or set endless.");
        }
        throw SaveError("weft: check_saves() has not seen the end: a script is still running in " +
                        place_of(played_.back()) +
                        ". Raise most_frames, give it the input that it waits for, or set endless.");
    }

    std::size_t run() const {
        std::size_t checked = 0;
        for (std::size_t saved = 0; saved != played_.size(); ++saved) {
            const Moment& moment = played_[saved];
            if (!moment.saves || (moment.has_had_input && adds_nothing(moment, played_[saved - 1]))) continue;
            if (const std::string fault = find_fault(saved); !fault.empty())
                throw SaveError("weft: a save made in " + place_of(moment) + ", " + fault);
            ++checked;
        }
        return checked;
    }

private:
    [[nodiscard]] bool adds_nothing(const Moment& moment, const Moment& before) const {
        return moment.saves == before.saves && moment.unsaved_wait == before.unsaved_wait &&
               game_.equal(moment.world.get(), before.world.get());
    }

    // The index of the first moment from `from` on that differs, or else the number of moments.
    std::size_t first_difference(Play& play, std::size_t from) const {
        for (std::size_t at = from; at != played_.size(); ++at) {
            if (at != from) play.advance();
            if (!play.is_as(played_[at])) return at;
        }
        return played_.size();
    }

    [[nodiscard]] bool plays_the_same(const Moment& from, std::size_t index, bool sets_clocks) const {
        try {
            Play play(from, game_, options_, sets_clocks);
            return first_difference(play, index) == played_.size();
        } catch (const std::exception&) {
            return false;
        }
    }

    [[nodiscard]] std::string find_fault(std::size_t saved) const {
        std::size_t differs = 0;
        try {
            Play play(played_[saved], game_, options_, options_.saves_clocks);
            std::vector<std::string> passed = play.passed_over();
            std::erase_if(passed, [this](const std::string& path) {
                return std::ranges::count(passed_at_first_, path) != 0;
            });
            if (!passed.empty()) {
                return "passes over step '" + passed.front() +
                       "' when it is loaded. The script has come to it by another way than before: put the "
                       "condition that leads there in remember().";
            }
            differs = first_difference(play, saved);
        } catch (const std::exception& error) {
            const std::string_view message = error.what();
            return "fails when it is loaded: " +
                   std::string(message.substr(message.starts_with("weft: ") ? 6 : 0));
        }
        if (differs == played_.size()) return {};
        return (differs == saved ? "changes the world as soon as it is loaded. "
                                 : "plays differently from frame " + std::to_string(played_[differs].frames) +
                                       in_steps(played_[differs - 1].positions) + ". ") +
               find_cause(saved, differs == saved);
    }

    [[nodiscard]] std::string find_cause(std::size_t saved, bool is_at_once) const {
        if (!plays_the_same(start_, 0, false)) {
            return "It does not play the same twice even with no save: it goes by something that is not in "
                   "the world, such as a global, a random number or real time.";
        }
        if (!options_.saves_clocks && plays_the_same(played_[saved], saved, true)) {
            return "It goes by the scheduler's clocks, or by fixed steps. Save Scheduler::clocks() with the "
                   "world, and set saves_clocks.";
        }
        const Setting& wanted = played_[saved].setting;
        const Setting loaded = Play(played_[saved], game_, options_, options_.saves_clocks).setting();
        if (loaded.paused_owners != wanted.paused_owners)
            return "An owner's pause has not come back. Save is_paused_itself() with the world.";
        if (std::abs(loaded.time_scales - wanted.time_scales) > 1e-9)
            return "A time scale has not come back. Save it with the world.";
        if (loaded.running_scripts < wanted.running_scripts)
            return "A script with a Progress of its own has not been started again. A finished step does not "
                   "start it.";
        const std::string& wait = played_[saved].unsaved_wait;
        if (is_at_once) {
            return "Code outside a finished step runs again, so an effect needs a step of its own that does "
                   "not wait. Scripts that share a lock or a channel must start inside one Loading." +
                   (wait.empty() ? wait : " Also: " + wait);
        }
        return !wait.empty() ? wait
                             : "The script goes by something that is not saved: a condition on the world "
                               "needs remember(), a local that a step changes must be that step's value, and "
                               "what a finished step has done to an Event, a Channel or a child belongs in "
                               "the world, as the items() of a channel do.";
    }

    const CheckedGame& game_;
    const SaveCheckOptions& options_;
    Moment start_;
    std::vector<Moment> played_;
    std::vector<std::string> passed_at_first_;  // in the save of an older build
};

}  // namespace

std::size_t check_saves(const void* world, const CheckedGame& game, const SaveCheckOptions& options) {
    if (options.dts.empty()) throw std::invalid_argument("weft: check_saves() needs at least one dt.");
    constexpr const OperationBase* operations = nullptr;
    const std::uint32_t ended_before = last_stamp(operations);
    try {
        return Check(world, game, options).run();
    } catch (const SaveError& error) {
        if (last_stamp(operations) == ended_before) throw;
        throw SaveError(
            std::string(error.what()) +
            " But first: an AsyncOperation has ended during the check. Background work and downloads take "
            "other frames in each run, so give the check a fixed wait in their place.");
    }
}

}  // namespace weft::detail::save
