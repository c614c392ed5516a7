#pragma once

// The arguments of when_all, race and their like.

#include <weft/scheduling/guards.hpp>
#include <weft/vocabulary/owner.hpp>
#include <weft/vocabulary/yield.hpp>

#include <memory>
#include <tuple>
#include <vector>

namespace weft::detail {

// A function that runs as a child. It is borrowed: the child never outlives the call.
struct ChildArm {
    using Start = void (*)(ChildArm&, Owner& scope, SourceLocation where);

    ChildArm(Start how, const Coroutine<>& handle) noexcept : start(how), wait(handle) {
        wait.started = false;
    }
    [[nodiscard]] bool has_finished() const noexcept { return wait.child.status() == Status::Finished; }

    Start start;
    ChildWait wait;
    ErrorWatch watch;  // The call may yet throw its error, even frames later if another is slow to unwind.
};

enum class Goal : std::uint8_t {
    All,
    Any,
    FirstReady,  // as Any, and no child is started that comes after a wait which is ready
};

struct Combination {
    const WaitRef* waits;
    ChildArm* const* children;  // null for each that is a plain wait
    std::size_t count;
    Goal goal;
    SourceLocation where;
};

// Starts the children in order, in a scope that `prepare` sees first, and waits. They are unwound before it
// returns. Unless the goal is All, a child that has finished is the winner, whatever else has happened.
WaitOutcome combine(const Combination& all, void (*prepare)(Owner& scope, void*) = nullptr,
                    void* argument = nullptr);

// Gives one value to one of several waits: a Channel, a Signal or a Subscription.
template <class T>
concept Receivable = requires(T& source) {
    source.as_receiver().take();
};

// One argument of a combinator.
template <class A>
struct Arm {
    static_assert(!std::is_arithmetic_v<A>,
                  "weft: a bare number could mean frames or seconds here. Write WaitForFrames{n} or "
                  "WaitForSeconds<>(s).");
    static_assert(
        SingleWait<A>,
        "weft: when_all, race and with_timeout take what yield_ takes, and functions. For a race that "
        "receives from a channel, use first_of.");
    using Value = void;

    explicit Arm(A& thing) : wait(to_wait(thing)) {}
    WaitRef ref() noexcept { return wait; }
    static std::nullptr_t child() noexcept { return nullptr; }

    decltype(to_wait(std::declval<A&>())) wait;
};

template <class A>
concept ChildFunction = !SingleWait<A> && (std::invocable<A&> || RunsAsScript<A>);

template <ChildFunction A>
auto borrow(A& function) {
    if constexpr (RunsAsScript<A>) {
        return function.as_script();
    } else {
        return [&function] { return std::invoke(function); };
    }
}

template <ChildFunction A>
struct Arm<A> : ChildArm {
    using Value = Returned<decltype(borrow(std::declval<A&>()))>;

    explicit Arm(A& given) : ChildArm(start_function, handle), function(given) {}
    WaitRef ref() noexcept { return wait; }
    ChildArm* child() noexcept { return this; }

    static void start_function(ChildArm& base, Owner& scope, SourceLocation where) {
        auto& self = static_cast<Arm&>(base);
        start_into(self.handle, group_of(scope), {nullptr, where, Role::Arm}, borrow(self.function));
    }

    A& function;
    Coroutine<Value> handle;
};

template <class... Arms>
WaitOutcome combine_arms(Goal goal, SourceLocation where, Arms&... arms) {
    const std::initializer_list<WaitRef> waits{arms.ref()...};
    if constexpr ((std::is_null_pointer_v<decltype(arms.child())> && ...)) {
        return suspend_unless_stopped(waits.begin(), waits.size(), goal == Goal::All ? waits.size() : 1,
                                      where);
    } else {
        const std::initializer_list<ChildArm*> children{arms.child()...};
        return combine({waits.begin(), children.begin(), waits.size(), goal, where});
    }
}

template <class... Arms>
WaitOutcome combine_arms(Goal goal, SourceLocation where, std::tuple<Arms...>& arms) {
    return std::apply([&](Arms&... each) { return combine_arms(goal, where, each...); }, arms);
}

template <class R>
concept RangeOfArms = !SingleWait<R> && !ChildFunction<R> && !Receivable<R> && requires(R & range) {
    *std::begin(range);
    std::end(range);
};

// The arms for a range, whose elements may be made on the fly.
template <class R>
class ArmList {
    using Element = decltype(*std::begin(std::declval<R&>()));

    struct Entry {
        explicit Entry(Element&& given) : element(std::forward<Element>(given)), arm(element) {}

        std::conditional_t<std::is_lvalue_reference_v<Element>, Element, std::remove_cvref_t<Element>>
            element;
        Arm<std::remove_reference_t<decltype(element)>> arm;
    };

public:
    using Value = typename decltype(Entry::arm)::Value;

    explicit ArmList(R& range) {
        for (auto&& element : range) {
            Entry& entry = *entries_.emplace_back(std::make_unique<Entry>(std::forward<Element>(element)));
            waits_.push_back(entry.arm.ref());
            children_.push_back(entry.arm.child());
        }
    }

    WaitOutcome wait(Goal goal, SourceLocation where) {
        const std::size_t count = waits_.size();
        if (count != 0 && children_[0] != nullptr)
            return combine({waits_.data(), children_.data(), count, goal, where});
        return suspend_unless_stopped(waits_.data(), count, goal == Goal::All ? count : 1, where);
    }

    auto take_values() {
        if constexpr (!std::is_void_v<Value>) {
            std::vector<Value> values;
            values.reserve(entries_.size());
            for (const auto& entry : entries_) values.push_back(std::move(entry->arm.handle.value()));
            return values;
        }
    }

private:
    std::vector<std::unique_ptr<Entry>> entries_;
    std::vector<WaitRef> waits_;
    std::vector<ChildArm*> children_;
};

}  // namespace weft::detail
