#pragma once

// The arguments of when_all, race and their like.

#include <weft/async.hpp>
#include <weft/owner.hpp>
#include <weft/yield.hpp>

#include <memory>
#include <tuple>
#include <variant>
#include <vector>

namespace weft::detail {

// A wait for a child, whose end reaches the caller as a return would. It borrows the handle.
struct ChildWait {
    [[nodiscard]] bool ready() const noexcept { return started && child.is_done(); }
    void park(OpenWait wait) const { wait.wake_on_end(child, JoinKind::Return); }
    static void withdraw() noexcept {}

    const Coroutine<>& child;
    bool started = true;
};

// A function that runs as a child. It is borrowed: the child never outlives the call.
struct ChildArm {
    using Start = void (*)(ChildArm&, OwnerState& scope, SourceLocation where);

    ChildArm(Start how, const Coroutine<>& handle) noexcept : start(how), wait{handle, false} {}
    [[nodiscard]] bool has_finished() const noexcept { return wait.child.status() == Status::Finished; }

    Start start;
    ChildWait wait;
};

enum class Goal : std::uint8_t {
    All,
    Any,
    FirstReady,  // as Any, but a wait that is ready keeps the children after it from starting
};

struct Combination {
    const WaitRef* waits;
    ChildArm* const* children;  // null for each that is a plain wait
    std::size_t count;
    Goal goal;
    SourceLocation where;
};

// Starts the children in order, in a scope, and waits. They are unwound before it returns. Unless the goal is
// All, a child that has finished is the winner, whatever else has happened.
WaitOutcome combine(const Combination& all);
WaitEnd run_while_true(FunctionRef<bool()> test, ChildArm& child, SourceLocation where);

// Gives one value to one of several waits: a Channel, a Signal or a Subscription.
template <class T>
concept Receivable = requires(T& source) {
    source.as_receiver().take();
};

// A handle that has no value to give may still have an error to throw.
template <class Handle>
auto take_from(Handle& handle, [[maybe_unused]] bool may_have_failed) {
    if constexpr (!std::is_void_v<decltype(handle.value())>) {
        return std::move(handle).value();
    } else {
        if (may_have_failed) handle.value();
        return std::monostate();
    }
}

// What a combinator waits on for one argument. It takes a value from a Receivable only if it `Receives`.
template <bool Receives, class A>
decltype(auto) wait_of_arm(A& thing) {
    if constexpr (Receives && Receivable<A>) {
        return thing.as_receiver();
    } else if constexpr (std::derived_from<A, Coroutine<>>) {
        return std::remove_const_t<A>(thing);  // The caller's handle may be gone by the end of the wait.
    } else {
        static_assert(!std::is_arithmetic_v<A>,
                      "weft: a bare number could mean frames or seconds here. Write WaitForFrames{n} or "
                      "WaitForSeconds<>(s).");
        static_assert(SingleWait<A>,
                      "weft: when_all, race and with_timeout take what yield_ takes, and functions. For a "
                      "race that receives from a channel, use first_of.");
        return to_wait(thing);
    }
}

// One argument of a combinator: a wait here, and a child below. Once it has won, take() gives its value.
template <class A, bool Receives = false>
struct Arm {
    using Value = void;

    explicit Arm(A& thing) : wait(wait_of_arm<Receives>(thing)) {}
    WaitRef ref() noexcept { return wait; }
    static std::nullptr_t child() noexcept { return nullptr; }

    auto take() {
        if constexpr (Receivable<A>) {
            return wait.take();
        } else if constexpr (std::derived_from<A, Coroutine<>>) {
            return take_from(wait, wait.status() == Status::Failed);
        } else if constexpr (std::derived_from<A, OperationBase>) {
            std::remove_const_t<A> handle;
            handle.take_over(wait);
            return take_from(handle, handle.is_done());
        } else {
            return std::monostate();
        }
    }

    decltype(wait_of_arm<Receives>(std::declval<A&>())) wait;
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

template <ChildFunction A, bool Receives>
struct Arm<A, Receives> : ChildArm {
    using Value = Returned<decltype(borrow(std::declval<A&>()))>;

    explicit Arm(A& given) : ChildArm(start_function, handle), function(given) {}
    WaitRef ref() noexcept { return wait; }
    ChildArm* child() noexcept { return this; }

    auto take() {
        if constexpr (std::is_void_v<Value>) {
            return std::monostate();
        } else {
            return std::move(handle.value());
        }
    }

    static void start_function(ChildArm& base, OwnerState& scope, SourceLocation where) {
        auto& self = static_cast<Arm&>(base);
        start_into(self.handle, scope, {nullptr, where, Role::Arm}, borrow(self.function));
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

    struct Entry : OnHeap {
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
    Vector<std::unique_ptr<Entry>> entries_ = Vector<std::unique_ptr<Entry>>(current_heap());
    Vector<WaitRef> waits_ = Vector<WaitRef>(entries_.get_allocator());
    Vector<ChildArm*> children_ = Vector<ChildArm*>(entries_.get_allocator());
};

}  // namespace weft::detail
