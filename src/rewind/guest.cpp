// The library's side of each call from the host.

#include "base/outside.hpp"
#include "core/core.hpp"
#include "rewind/destructors.hpp"
#include "rewind/seal/seal.hpp"

#include <weft/simulation.hpp>

#include <sstream>

namespace weft::detail::rewind {

const Host* host = nullptr;

namespace {

enum class Doing : std::uint8_t { Idle, Playing, Closing };

constinit Game game{};
constinit Doing doing = Doing::Idle;
constinit Scheduler* scheduler = nullptr;
constinit void* object = nullptr;
constinit double sum_of_steps = 0;

bool is_sealed() noexcept { return &weft_seal != nullptr; }

// If this throws, the scheduler prints the error.
void keep_error(const ErrorReport& report) {
    const std::array texts{report.coroutine_name.c_str(), report.message.c_str(), report.owner_name.c_str(),
                           report.started_at.file.c_str()};
    if (doing != Doing::Playing || !host->on_error(host->self, texts, report.started_at.line))
        throw std::exception();
}

ErrorKind attempt(Doing during, FunctionRef<void()> action) noexcept {
    const auto fail = [](ErrorKind failure, const char* message) {
        return host->on_text(host->self, message), failure;
    };
    ErrorKind failure = ErrorKind::None;
    doing = during;
    try {
        std::optional<CurrentGuard> current;
        if (scheduler != nullptr) current.emplace(scheduler->make_current());
        action();
    } catch (const UsageError& error) {
        failure = fail(ErrorKind::Usage, error.what());
    } catch (const LimitError& error) {
        failure = fail(ErrorKind::Limit, error.what());
    } catch (const std::invalid_argument& error) {
        failure = fail(ErrorKind::Argument, error.what());
    } catch (const std::exception& error) {
        failure = fail(ErrorKind::Other, error.what());
    } catch (...) {
        failure =
            fail(ErrorKind::Other, "weft: a simulation threw an exception that is not a std::exception.");
    }
    doing = Doing::Idle;
    return failure;
}

ErrorKind open_game(const Host& given) noexcept {
    host = &given;
    return attempt(Doing::Playing, [] {
        if (!host->data.empty() && !game.takes_data) {
            throw UsageError(
                "weft: a Simulation was given data, but its game has no constructor from a Scheduler& and a "
                "std::span<const std::byte>.");
        }
        SchedulerOptions options = game.options();
        options.on_error = [own = std::move(options.on_error)](const ErrorReport& report) {
            keep_error(report);
            if (own) own(report);
        };
        scheduler = new Scheduler(std::move(options));
        const CurrentGuard current = scheduler->make_current();
        object = game.make(*scheduler, host->data);
    });
}

ErrorKind check_dt(double dt) noexcept {
    return attempt(Doing::Idle, [dt] { check_tick(Core::of(*scheduler), dt); });
}

// Every checkpoint would copy the room that a crowd has left in the scheduler.
void trim_after_a_crowd() {
    constexpr std::uint64_t period = 512;
    static constinit std::size_t most_scripts = 0;
    const Core& core = Core::of(*scheduler);
    most_scripts = std::max<std::size_t>(most_scripts, core.task_count);
    if (scheduler->frame() % period != 0) return;
    const std::size_t needed = 4 * std::exchange(most_scripts, 0) + 1024;
    if (std::max(core.real_time.room(), core.waits.size() / 2) > needed) scheduler->trim();
}

// An input may be a wrong guess, so what apply() throws waits to be confirmed as well.
ErrorKind step_game(const void* input, double dt) noexcept {
    return attempt(Doing::Playing, [=] {
        try {
            game.apply(object, input);
        } catch (...) {
            Core::of(*scheduler).report({"", nullptr, nullptr, "apply"}, std::current_exception());
        }
        sum_of_steps += dt;
        scheduler->tick(dt);
        trim_after_a_crowd();
        if (is_sealed()) weft_seal.close_unused_stacks();
    });
}

ErrorKind view_game(void* view) noexcept {
    return attempt(Doing::Idle, [view] { game.view(object, view); });
}

ErrorKind sum_game(std::uint64_t* sum) noexcept {
    return attempt(Doing::Idle, [sum] { *sum = game.checksum(object); });
}

ErrorKind dump_game() noexcept {
    return attempt(Doing::Idle, [] {
        std::ostringstream out;
        scheduler->dump(out);
        host->on_text(host->self, out.str().c_str());
    });
}

void for_each_part(FunctionRef<void(Range)> visit) noexcept {
    visit(weft_seal.stacks_in_use());
    weft_seal.for_each_heap_part(visit);
    for_each_live_stack([visit](const void* from, const void* to) {
        auto* start = static_cast<std::byte*>(const_cast<void*>(from));
        visit({start, static_cast<std::size_t>(static_cast<const std::byte*>(to) - start)});
    });
}

// The scripts may use the game, and the game its scheduler.
void close_game(bool is_own_thread) noexcept {
    doing = Doing::Closing;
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
                             game.checksum != nullptr,
                             open_game,
                             check_dt,
                             step_game,
                             view_game,
                             sum_game,
                             dump_game,
                             for_each_part,
                             is_sealed() ? weft_seal.bring_back_stacks : nullptr,
                             report_overflow,
                             close_game};
    return &guest;
}

double seconds_played() noexcept { return sum_of_steps; }

void emit(TypeTag type, const void* effect) {
    if (doing == Doing::Closing) return;
    if (doing == Doing::Idle) {
        throw UsageError(
            "weft: emit() was called outside a frame: in view(), in the constructor of a global, or in a "
            "program that is not a simulation.");
    }
    if (type != game.effect_type)
        throw UsageError("weft: emit() was given another type than the Effect that WEFT_SIMULATION names.");
    const ErrorKind failure = host->on_effect(host->self, effect);
    if (failure == ErrorKind::Limit) throw std::bad_alloc();
    if (failure == ErrorKind::Usage) {
        throw UsageError(
            "weft: emit() was given an Effect that points into what rewinds, which will have changed when "
            "the host reads it. Give it a number, a std::array or a string literal.");
    }
}

}  // namespace weft::detail::rewind
