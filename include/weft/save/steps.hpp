#pragma once

// Outside Progress::run, these just run, so shared code can use them.

#include <weft/combinators.hpp>
#include <weft/save/saved_value.hpp>
#include <weft/signal.hpp>
#include <weft/tween.hpp>

namespace weft {

namespace detail::save {

// Also true without <nlohmann/json.hpp>, so that the user gets the error that says to include it.
template <class T>
concept MayBeSavable = Savable<T> ||(holds_throughout<OwnsItsData, T>() && Conversion<T>::lacks_json);

template <class Source>
concept GivesValues =
    Receivable<Source> && MayBeSavable<decltype(std::declval<Source&>().as_receiver().take())>;

template <class Source>
concept IsQueue = requires(Source& source) {
    source.as_receiver().granted_item();
};

template <SingleWait W>
WaitEnd wait_in_step(Step& step, W& thing, SourceLocation where) {
    auto&& wait = to_wait(thing);
    SavedWait saved(step, wait);
    return suspend_unless_stopped(saved, where);
}

// A send outside steps is made again while its script catches up. Gives whether the item that the receiver is
// granted is such a repeat: one that equals the saved item `text`.
template <class Receiver>
bool finds_repeat(const Step& step, Receiver& receiver, std::string_view text) {
    bool is_same = false;
    if (step.may_have_resent(receiver.channel()) && receiver.ready())
        receiver.for_each_handed([&](const auto& item) { is_same = write_value(step, item) == text; });
    return is_same;
}

template <class Source>
auto receive_in_step(Step& step, Source& source, SourceLocation where) {
    auto receiver = source.as_receiver();
    using Item = typename decltype(receiver)::Item;
    const SavedWait::Peek peek = [&](std::string& values) {
        receiver.for_each_handed([&](const Item& item) { values.append(write_value(step, item)) += '\n'; });
    };
    if constexpr (IsQueue<Source>) {
        if (step.goes_on()) receiver.leave_item_to_step();
        std::optional<Item> item;
        const std::vector<std::string_view> handed = step.handed();
        if (!handed.empty()) item.emplace(read_value<Item>(step, handed[0]));
        const auto hand_back = [&] {
            if (item && !finds_repeat(step, receiver, handed[0])) receiver.hand(std::move(*item));
        };
        const FunctionRef<void()> give_back = hand_back;
        SavedWait saved(step, receiver, &peek, &give_back);
        suspend_on(saved, where);
    } else {
        for (const std::string_view text : step.handed()) receiver.hand(read_value<Item>(step, text));
        SavedWait saved(step, receiver, &peek);
        suspend_on(saved, where);
    }
    return receiver.take();
}

template <class T, class Whole>
struct SavedTweenFrame {
    bool operator()() {
        const double fraction = paced.advance();
        if (fraction != 1) write_frame<T>(paced.pace, *curve, fraction);
        return fraction == 1;
    }

    Step::Paced paced;
    Whole* curve;
};

// In version 1, the step of a Signal gave no value, and saved none.
template <class Value>
Value read_received(const Step& step) {
    if constexpr (std::default_initializable<Value>) {
        if (step.may_lack_value()) return Value();
    }
    return read_value<Value>(step, step.saved_value());
}

template <class F>
struct Unsaved {
    F function;

    template <class... Args>
    requires std::invocable<F&, Args...>
    decltype(auto) operator()(Args&&... args) {
        const UnsavedPart part;
        return std::invoke(function, std::forward<Args>(args)...);
    }
    template <class... Args>
    requires std::invocable<const F&, Args...>
    decltype(auto) operator()(Args&&... args) const {
        const UnsavedPart part;
        return std::invoke(function, std::forward<Args>(args)...);
    }
};

}  // namespace detail::save

/// Runs `function` once in the life of a saved game, and gives what it returns: nothing, anything that
/// nlohmann/json converts both ways, or a `std::optional` of that. After loading, a finished step gives its
/// outcome at once: that value, a `yield_break()`, or the standard exception that it threw.
///
/// Steps nest, at any call depth, and a finished one forgets those inside it. A name that is used again in
/// one step counts turns. A step that was stopped starts afresh the next time.
///
/// Throws SaveError for a value that would not come back the same, and UsageError if another coroutine is in
/// a step of that name, inside the same step.
template <std::invocable F>
requires(!Yieldable<F>) auto step(std::string_view name, F&& function) {
    return detail::save::run_step(detail::save::named(name),
                                  [&function](detail::save::Step&) { return std::invoke(function); });
}

/// A step that is `yield_(wait)`. A wait for seconds, on any clock, or for frames keeps what it had left.
template <Yieldable W>
requires(!detail::save::GivesValues<std::remove_reference_t<W>> &&
         !std::same_as<W, Signal<>&>) void step(std::string_view name, W&& wait,
                                                SourceLocation where = SourceLocation::current()) {
    using detail::save::Step;
    detail::save::run_step(detail::save::named(name, Step::Kind::Wait), [&]([[maybe_unused]] Step& step) {
        if constexpr (SingleWait<W>) {
            if (detail::save::wait_in_step(step, wait, where) == WaitEnd::Stopped) throw_stop();
        } else {
            yield_(wait, where);
        }
    });
}

/// A step that is a Signal's `next()`, or the `receive()` of a Channel or a Subscription. The value is saved
/// from the moment at which it is handed over.
template <detail::save::GivesValues Source>
auto step(std::string_view name, Source& source, SourceLocation where = SourceLocation::current()) {
    namespace save = detail::save;
    using Value = decltype(source.as_receiver().take());
    std::optional<Value> value;
    save::require_savable<Value>();
    save::Step::take(name, save::Step::Kind::Valued, [&](save::Step& step) {
        if (step.is_over()) {
            value.emplace(save::read_received<Value>(step));
            if constexpr (save::IsQueue<Source>) {
                auto receiver = source.as_receiver();
                if (*value && save::finds_repeat(step, receiver, save::write_value(step, **value)))
                    static_cast<void>(receiver.take());
            }
            return;
        }
        value.emplace(save::receive_in_step(step, source, where));
        if (step.goes_on()) step.finish(save::write_value(step, *value));
    });
    return std::move(*value);
}

/// The same for a signal with no value.
void step(std::string_view name, std::same_as<Signal<>> auto& signal,
          SourceLocation where = SourceLocation::current()) {
    step(name, signal.with_values(), where);
}

/// Gives `value` or, after loading, what it was the first time. It is for a condition that reads the world:
/// `if (remember("poor", gold < 100))`. A patch may add one anywhere.
template <class T>
T remember(std::string_view name, T value) {
    using detail::save::Step;
    return detail::save::run_step(detail::save::named(name, Step::Kind::Fact),
                                  [&value](Step&) { return std::move(value); });
}

/// A step that calls `function(t)` once a frame, as a loop over `over()` would. After loading, it goes on
/// with exactly the t that would have come next.
template <ClockType Clock = GameTime, std::invocable<double> F,
          std::invocable<double> Easing = double (*)(double)>
void step_over(std::string_view name, Seconds time, F&& function, Easing easing = easing::linear,
               SourceLocation where = SourceLocation::current()) {
    detail::save::run_step(detail::save::named(name), [&](detail::save::Step& step) {
        step.run_over(
            Clock::id, time.count, [&](double t) { std::invoke(function, detail::eased(easing, t)); },
            nullptr, where);
    });
}

/// A step that is `tween(value, target, time, easing)`. It saves its start, its target and its length, so T
/// must be something that a step can give.
template <ClockType Clock = GameTime, class T, std::invocable<double> Easing = double (*)(double)>
bool step_tween(std::string_view name, T& value, std::type_identity_t<T> target, Seconds time,
                Easing easing = easing::linear, SourceLocation where = SourceLocation::current()) {
    namespace save = detail::save;
    save::require_savable<T>();
    bool has_arrived = true;
    if constexpr (save::Savable<T>) {
        save::Step::take(name, save::Step::Kind::Wait, [&](save::Step& step) {
            if (step.is_over()) return static_cast<void>(has_arrived = !step.has_saved_false());
            // It is empty once a newer tween has taken the value over.
            std::vector<T> ends{value, target};
            if (const auto state = step.resumed_state()) {
                ends = save::read_value<std::vector<T>>(step, *state);
                if (!ends.empty() && ends.size() != 2) step.refuse_saved("it was not a tween");
            } else {
                detail::check_ends(ends[0], ends[1]);
                if (step.goes_on()) step.keep_state(save::write_value(step, ends));
            }
            detail::Curve<T, Easing> curve{ends.empty() ? value : ends[0], ends.empty() ? value : ends[1],
                                           std::move(easing)};
            save::SavedTweenFrame<T, decltype(curve)> each{{}, &curve};
            const auto write = [&](double t, bool is_whole) {
                const auto make = [&] { return t == 1 ? curve.to : curve.before_end(t); };
                if (!is_whole) return detail::write_what_is_left<T>(make);
                value = make();
            };
            has_arrived = step.run_tween(
                Clock::id, time.count,
                {std::addressof(value), sizeof(T), detail::CanHaveHoles<T>, ends.empty(),
                 detail::ask_all_alike<decltype(each), detail::TweenPoll>, each.paced, sizeof(each), write},
                where);
            step.finish(has_arrived ? "" : "false");
        });
    }
    return has_arrived;
}

/// The same at a Speed.
template <ClockType Clock = GameTime, class T, std::invocable<double> Easing = double (*)(double)>
bool step_tween(std::string_view name, T& value, std::type_identity_t<T> target,
                std::same_as<Speed> auto speed, Easing easing = easing::linear,
                SourceLocation where = SourceLocation::current()) {
    const double seconds = detail::seconds_between(value, target, speed.units_per_second);
    return step_tween<Clock>(name, value, std::move(target), seconds, std::move(easing), where);
}

/// A step that is `delay(time)`.
template <ClockType Clock = GameTime>
void step_delay(std::string_view name, Seconds time, SourceLocation where = SourceLocation::current()) {
    step_over<Clock>(
        name, time, [](double /*t*/) {}, easing::linear, where);
}

/// A step that is `with_timeout(limit, function)`, and whose time limit keeps what it had left.
template <ClockType Clock = GameTime, std::invocable F>
auto step_with_timeout(std::string_view name, Seconds limit, F&& function,
                       SourceLocation where = SourceLocation::current()) {
    return detail::save::run_step(detail::save::named(name), [&](detail::save::Step& step) {
        const detail::ChildsTimeLimit<Clock> time(limit);
        detail::save::SavedWait saved(step, time);
        detail::Arm<std::remove_reference_t<F>> work(function);
        detail::Arm<detail::save::SavedWait> timer(saved);
        if (detail::combine_arms(detail::Goal::Any, where, work, timer).end == WaitEnd::Stopped) throw_stop();
        return detail::value_of_child(work.handle);
    });
}

/// A step that is `while (function(state));`, and gives the last state. It saves only the state at the start
/// of the turn under way and that turn's steps, so a save does not grow however long it runs.
template <class State, std::predicate<State&> F>
State repeat(std::string_view name, State first, F&& function) {
    namespace save = detail::save;
    return save::run_step(save::named(name), [&](save::Step& step) {
        const auto saved = step.resumed_state();
        State state = saved ? save::read_value<State>(step, *saved) : std::move(first);
        if (!saved && step.goes_on()) step.keep_state(save::write_value(step, state));
        while (std::invoke(function, state)) {
            if (!step.goes_on()) continue;
            const std::string text = save::write_value(step, state);
            step.begin_turn();
            step.keep_state(text);
        }
        return state;
    });
}

/// Wraps a function for a child that is no part of the save: `start_coroutine(unsaved(sparkle))`. Its steps
/// just run, and it may outlive the step that starts it. No save reports that a load would lose it, or start
/// its waits again.
template <class F>
[[nodiscard]] auto unsaved(F function) {
    return detail::save::Unsaved<F>{std::move(function)};
}

}  // namespace weft
