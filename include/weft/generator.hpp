#pragma once

#include <weft/detail/lazy_iterator.hpp>
#include <weft/detail/transfer.hpp>
#include <weft/yield.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace weft {

namespace detail {

// A type that a std::any may hold. Only the code that yields a value knows its type, so that code makes this.
struct HeldType {
    const void* any_type;  // Stands for std::any, or for the like from another library.
    bool (*is_in)(void* any);
    void (*wait_on)(void* any, SourceLocation where);  // A frame, for what is no wait.
};

template <class Any>
WEFT_PER_LIBRARY inline char any_type_tag;

// What the templates and the core see of a generator.
struct GeneratorState {
    void* current = nullptr;  // The element, in the body's frame. Null unless the body is suspended at one.
    StackBounds stack{};      // Set once the body has begun.
    // A plain jump out of the body needs an element within this many bytes of the stack's low end. It is 0
    // when the next must be careful.
    std::uintptr_t plain_size = 0;
    bool closing = false;                 // The body has been told to unwind.
    bool broke = false;                   // The body has called yield_break().
    const HeldType* held_type = nullptr;  // Of the element, if that is a std::any and the type is known.

    [[nodiscard]] bool has_frame(const void* frame) const noexcept {
        return std::less_equal<>()(stack.low, frame) && std::less<>()(frame, stack.high);
    }
};

struct GeneratorBody : OnHeap, Pinned {
    virtual ~GeneratorBody() = default;
    virtual void run(GeneratorState& state) = 0;
};

// These end with the switch, which comes back straight into the code that they are inlined beside. So no
// return, which the processor would mispredict, lies between the driver and the body.
Transfer step_body(GeneratorState* state);
Transfer leave_body(GeneratorState& state, void* element);

bool finish_generator(GeneratorState* state);
void unwind_generator(GeneratorState& state);
// A body may pass on an element that it has read from another generator, or a copy of one. So it remembers
// the types of those that it reads, until it is reset.
void note_element_read(const GeneratorState& source);
const HeldType* find_type_read(GeneratorState& reader, const void* any_type, void* any);

[[noreturn]] void refuse_missing_element();
[[noreturn]] void refuse_unknown_element();

WEFT_ALWAYS_INLINE bool move_next(GeneratorState* state) {
    step_body(state).record();
    return state->current != nullptr || finish_generator(state);
}

WEFT_ALWAYS_INLINE void yield_element(GeneratorState& state, void* element) {
    leave_body(state, element).record();
    if (state.closing) [[unlikely]]
        unwind_generator(state);
}

// Shared ownership of a generator's fiber.
class GeneratorRef {
public:
    GeneratorRef(std::unique_ptr<GeneratorBody> body, std::size_t stack_size);
    GeneratorRef(const GeneratorRef& other) noexcept;
    GeneratorRef(GeneratorRef&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
    GeneratorRef& operator=(GeneratorRef other) noexcept {
        std::swap(state_, other.state_);
        return *this;
    }
    ~GeneratorRef();

    [[nodiscard]] GeneratorState* get() const noexcept { return state_; }
    void reset() const;
    void run_as_script(void (*wait_on)(void* element, const HeldType*, SourceLocation),
                       SourceLocation where) const;

private:
    GeneratorState* state_;
};

// Stands for std::any, whose header would slow every build. The argument finds the real any_cast.
template <class>
void any_cast() = delete;
template <class T>
concept AnyLike = requires(T& any) {
    any.has_value();
    { any_cast<int>(&any) } -> std::same_as<int*>;
};

}  // namespace detail

/// A sequence whose elements a function yields one at a time, from any depth, on a fiber of its own.
///
/// It needs no scheduler, and runs nothing before the first `move_next()`. When a coroutine drives it, the
/// body may also call `yield_`, which suspends that coroutine. `yield_break()` ends the body.
///
/// `yield_(generator)` and `start_coroutine(generator)` run a generator of waits as Unity runs an iterator:
/// they step it, and wait on each element; meanwhile it counts as running. In a `Generator<std::any>`, an
/// element that is not a wait counts as one frame. One that is yielded already inside a `std::any` must be
/// one that the body has read from another generator, or be of a common type, such as `int`, `double`,
/// `std::chrono::seconds`, a `WaitFor...`, `WaitUntil<>` or `Coroutine<>`; any other is a UsageError.
template <class T>
class Generator {
    struct Cursor {
        WEFT_ALWAYS_INLINE void advance() { has_ended = has_ended || !detail::move_next(state); }
        [[nodiscard]] bool done() const noexcept { return has_ended || state->current == nullptr; }
        [[nodiscard]] T& value() const {
            if (done()) detail::refuse_missing_element();
            return element_of(*state);
        }

        detail::GeneratorState* state;
        bool has_ended;
    };

public:
    /// What the body calls to hand over an element.
    class Yielder {
    public:
        Yielder(const Yielder&) = delete;
        Yielder& operator=(const Yielder&) = delete;

        /// Hands over `value`, and returns when the next element is asked for. It throws a StopSignal instead
        /// if the generator is destroyed or reset; in a destructor that this runs, it drops the value and
        /// returns. A wait object yielded here is only a value.
        template <class Value = T>
        requires std::convertible_to<Value, T> WEFT_ALWAYS_INLINE void operator()(Value&& value) const {
            T element = std::forward<Value>(value);
            if constexpr (detail::AnyLike<T>)
                state_->held_type = type_in<std::decay_t<Value>>(*state_, element);
            detail::yield_element(*state_, std::addressof(element));
        }

    private:
        friend class Generator;
        explicit Yielder(detail::GeneratorState& state) noexcept : state_(&state) {}

        detail::GeneratorState* state_;
    };
    /// The type of a body's parameter. It is an alias since `<windows.h>` defines a macro `Yield()`.
    using Yield = Yielder;

    /// What an Iterator equals at the end.
    using Sentinel = detail::EndOfRange;
    /// Steps the generator only when the next element is looked at, so none is computed in vain.
    using Iterator = detail::LazyIterator<Cursor>;

    /// A generator whose elements come from `body(yield)`.
    template <std::invocable<Yield&> F>
    explicit Generator(F body, std::size_t stack_size = default_stack_size)
        : fiber_(std::make_unique<Body<F>>(std::move(body)), stack_size) {
        detail::require_same_runtime();
    }

    /// Takes over the body, wherever it has come to.
    Generator(Generator&&) noexcept = default;
    /// Unwinds its own body, and takes over the other's.
    Generator& operator=(Generator&&) noexcept = default;
    /// Unwinds the body: at its next element, if it is running. A script that runs it keeps it alive.
    ~Generator() = default;

    /// Runs the body up to its next element. Returns false at the end, and rethrows what the body threw.
    /// Throws UsageError if the body is running.
    WEFT_ALWAYS_INLINE bool move_next() { return detail::move_next(fiber_.get()); }

    /// The element, valid until the next step. Throws UsageError if there is none.
    [[nodiscard]] T& current() const {
        const detail::GeneratorState* state = fiber_.get();
        if (state == nullptr || state->current == nullptr) detail::refuse_missing_element();
        return element_of(*state);
    }

    /// Unwinds the body, so that the next step starts it afresh. Throws UsageError if the body is running.
    void reset() { fiber_.reset(); }

    /// Goes on from the element after `current()`.
    [[nodiscard]] Iterator begin() { return Iterator({fiber_.get(), false}); }
    /// The end of the sequence.
    [[nodiscard]] Sentinel end() const noexcept { return {}; }

    /// A function that steps this generator and waits on each element. If it is stopped, it unwinds the body.
    [[nodiscard]] auto as_script() requires(Yieldable<T> || detail::AnyLike<T>) {
        return [fiber = fiber_](SourceLocation where = {}) { fiber.run_as_script(wait_on_element, where); };
    }

private:
    template <class F>
    struct Body final : detail::GeneratorBody {
        explicit Body(F given) : function(std::move(given)) {}

        void run(detail::GeneratorState& state) override {
            Yield yield(state);
            // A body that changes itself runs as a copy, so that reset() really starts again.
            if constexpr (!std::invocable<const F&, Yield&> && detail::is_really_copyable<F>()) {
                F copy = function;
                copy(yield);
            } else {
                function(yield);
            }
        }

        F function;
    };

    static T& element_of(const detail::GeneratorState& state) {
        if constexpr (detail::AnyLike<T>) detail::note_element_read(state);
        return *static_cast<T*>(state.current);
    }

    template <class Value>
    static Value* held_in(void* any) {
        using detail::any_cast;
        return any_cast<Value>(static_cast<T*>(any));
    }

    template <class Value>
    static bool holds(void* any) {
        return held_in<Value>(any) != nullptr;
    }

    template <class Value>
    static void wait_on_held([[maybe_unused]] void* any, SourceLocation where) {
        if constexpr (Yieldable<Value>) {
            yield_(*held_in<Value>(any), where);
        } else {
            yield_(where);
        }
    }

    template <class... Values>
    static bool wait_if_holds_one_of(void* any, SourceLocation where) {
        return ((holds<Values>(any) && (wait_on_held<Values>(any, where), true)) || ...);
    }

    template <class Value>
    WEFT_PER_LIBRARY static constexpr detail::HeldType held_type{&detail::any_type_tag<T>, holds<Value>,
                                                                 wait_on_held<Value>};

    template <class Value>
    static const detail::HeldType* type_in([[maybe_unused]] detail::GeneratorState& state,
                                           [[maybe_unused]] T& element) {
        if constexpr (std::same_as<Value, T>) {
            return detail::find_type_read(state, &detail::any_type_tag<T>, std::addressof(element));
        } else {
            return &held_type<Value>;
        }
    }

    static void wait_on_element(void* element, [[maybe_unused]] const detail::HeldType* type,
                                SourceLocation where) {
        if constexpr (detail::AnyLike<T>) {
            namespace chrono = std::chrono;
            if (!static_cast<T*>(element)->has_value()) return yield_(where);
            if (type != nullptr && type->is_in(element)) return type->wait_on(element, where);
            const bool waited = wait_if_holds_one_of<
                std::nullptr_t, int, unsigned, long, unsigned long, float, double, chrono::minutes,
                chrono::seconds, chrono::milliseconds, chrono::duration<float>, chrono::duration<double>,
                chrono::duration<long double>, WaitForFrames, WaitForSeconds<>, WaitForSeconds<UnscaledTime>,
                WaitForSeconds<RealTime>, WaitForSeconds<FixedTime>, WaitForPhase, WaitForFixedUpdate,
                WaitForLateUpdate, WaitForEndOfFrame, WaitUntil<>, WaitWhile<>, Coroutine<>, const char*,
                std::string>(element, where);
            if (!waited) detail::refuse_unknown_element();
        } else {
            yield_(*static_cast<T*>(element), where);
        }
    }

    detail::GeneratorRef fiber_;
};

}  // namespace weft
