// The library's side of each call from the host.

#include "core/core.hpp"
#include "core/live_stacks.hpp"
#include "rewind/destructors.hpp"
#include "rewind/seal/seal.hpp"

#include <weft/simulation.hpp>

#include <sstream>

namespace weft::detail::rewind {

const Host* host = nullptr;

namespace {

enum class Stage : std::uint8_t { Idle, Playing, Closing };

constinit Game game{};
constinit Stage stage = Stage::Idle;
constinit Scheduler* scheduler = nullptr;
constinit void* object = nullptr;

bool is_sealed() noexcept { return &weft_seal != nullptr; }

// If this throws, the scheduler prints the error.
void keep_error(const ErrorReport& report) {
    const std::array texts{report.coroutine_name.c_str(), report.message.c_str(), report.owner_name.c_str(),
                           report.started_at.file.c_str()};
    if (stage != Stage::Playing || !host->on_error(host->self, texts, report.started_at.line))
        throw std::exception();
}

Outcome attempt(Stage during, FunctionRef<void()> action) noexcept {
    const auto fail = [](Outcome outcome, const char* message) {
        return host->on_text(host->self, message), outcome;
    };
    Outcome outcome = Outcome::Fine;
    stage = during;
    try {
        std::optional<CurrentGuard> current;
        if (scheduler != nullptr) current.emplace(scheduler->make_current());
        action();
    } catch (const UsageError& error) {
        outcome = fail(Outcome::Usage, error.what());
    } catch (const LimitError& error) {
        outcome = fail(Outcome::Limit, error.what());
    } catch (const std::invalid_argument& error) {
        outcome = fail(Outcome::Argument, error.what());
    } catch (const std::exception& error) {
        outcome = fail(Outcome::Other, error.what());
    } catch (...) {
        outcome = fail(Outcome::Other, "weft: a simulation threw an exception that is not a std::exception.");
    }
    stage = Stage::Idle;
    return outcome;
}

Outcome open_game(const Host& given) noexcept {
    host = &given;
    return attempt(Stage::Playing, [] {
        SchedulerOptions options = game.options();
        options.on_error = [own = std::move(options.on_error)](const ErrorReport& report) {
            keep_error(report);
            if (own) own(report);
        };
        scheduler = new Scheduler(std::move(options));
        const CurrentGuard current = scheduler->make_current();
        object = game.make(*scheduler);
    });
}

// An input may be a wrong guess, so what apply() throws waits to be confirmed as well.
Outcome step_game(const void* input, double dt) noexcept {
    return attempt(Stage::Playing, [=] {
        try {
            game.apply(object, input);
        } catch (...) {
            Core::of(*scheduler).report({"", nullptr, nullptr, "apply"}, std::current_exception());
        }
        if (is_sealed()) weft_seal.after_step(dt);
        scheduler->tick(dt);
    });
}

Outcome view_game(void* view) noexcept {
    return attempt(Stage::Idle, [view] { game.view(object, view); });
}

Outcome dump_game() noexcept {
    return attempt(Stage::Idle, [] {
        std::ostringstream out;
        scheduler->dump(out);
        host->on_text(host->self, out.str().c_str());
    });
}

void for_each_part(FunctionRef<void(Range)> visit) noexcept {
    visit(weft_seal.heap());
    for_each_live_stack([visit](const void* from, const void* to) {
        auto* start = static_cast<std::byte*>(const_cast<void*>(from));
        visit({start, static_cast<std::size_t>(static_cast<const std::byte*>(to) - start)});
    });
}

// The scripts may use the game, and the game its scheduler.
void close_game(bool is_own_thread) noexcept {
    stage = Stage::Closing;
    if (scheduler != nullptr) {
        Core::of(*scheduler).end_all_scripts();
        const CurrentGuard current = scheduler->make_current();
        game.destroy(object);
        delete scheduler;
    }
    run_destructors(is_own_thread);
}

}  // namespace

const Guest* guest_for(const Game& given) noexcept {
    game = given;
    static const Guest guest{WEFT_VERSION,
                             game.types,
                             describe_layout_once(),
                             is_sealed() ? &weft_seal.mappings() : nullptr,
                             open_game,
                             step_game,
                             view_game,
                             dump_game,
                             for_each_part,
                             close_game};
    return &guest;
}

void emit(TypeTag type, const void* effect) {
    if (stage == Stage::Closing) return;
    if (stage == Stage::Idle) {
        throw UsageError(
            "weft: emit() was called outside a frame: in view(), in the constructor of a global, or in a "
            "program that is not a simulation.");
    }
    if (type != game.effect_type)
        throw UsageError("weft: emit() was given another type than the Effect that WEFT_SIMULATION names.");
    if (!host->on_effect(host->self, effect)) throw std::bad_alloc();
}

}  // namespace weft::detail::rewind
