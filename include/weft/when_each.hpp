#pragma once

#include <weft/detail/arms.hpp>
#include <weft/pacing.hpp>

#include <array>

namespace weft {

namespace detail {

// Memory from the calling coroutine's scheduler, which keeps it for the next.
class SpareBlock : Pinned {
public:
    explicit SpareBlock(std::size_t size);
    ~SpareBlock();

    void* start;

private:
    std::uint32_t scheduler_;
    std::size_t size_;
};

// A vector of a fixed capacity, in such memory.
template <class T>
class SpareVector : SpareBlock {
public:
    explicit SpareVector(std::size_t capacity) : SpareBlock(capacity * sizeof(T)) {}
    ~SpareVector() { std::destroy_n(data(), size); }

    [[nodiscard]] T* data() const noexcept { return static_cast<T*>(start); }
    T& add(auto&& made_from) {
        T& added = *::new (data() + size) T(made_from);
        return ++size, added;
    }

    std::size_t size = 0;
};

// A number that grows with the time at which it ended, or 0. Coroutines that end in one pass have the same.
std::uint32_t stamp_of(const Coroutine<>& done) noexcept;
std::uint32_t stamp_of(const OperationBase& done) noexcept;
// The latest stamp so far for that kind of handle.
std::uint32_t last_stamp(const Coroutine<>* kind);
std::uint32_t last_stamp(const OperationBase* kind) noexcept;
// Calls `race` unless `first_done` already names one. Gives the winner's index, or `count` if cut short. A
// saved script records it.
std::size_t wait_for_first_done(std::size_t count, FunctionRef<std::size_t()> first_done,
                                FunctionRef<WaitOutcome()> race);

template <class Range>
class EachHandle {
public:
    EachHandle(Range&& handles, SourceLocation where)
        : handles_(std::forward<Range>(handles)), where_(where) {}
    EachHandle(EachHandle&& other) noexcept : EachHandle(std::forward<Range>(other.handles_), other.where_) {}

    void begin() {
        together_ = last_stamp(kind);
        left_.emplace(std::size(handles_));
        while (left_->size != std::size(handles_)) left_->add(left_->size);
        advance();
    }
    void advance() {
        const std::size_t count = left_->size;
        const auto first = [this] { return first_done(); };
        const auto wait = [this] { return race(); };
        const std::size_t at = count != 0 ? wait_for_first_done(count, first, wait) : 0;
        done_ = at == count;
        if (done_) return;
        std::size_t* left = left_->data();
        index_ = left[at];
        for (std::size_t later = at + 1; later != count; ++later) left[later - 1] = left[later];
        --left_->size;
        // A tween that follows takes over the time that this one has left.
        if constexpr (std::derived_from<std::remove_cv_t<Handle>, Coroutine<>>)
            static_cast<void>(handle(index_).ready());
    }
    [[nodiscard]] bool done() const noexcept { return done_; }
    [[nodiscard]] std::size_t value() const noexcept { return index_; }

private:
    using Handle = std::remove_reference_t<decltype(std::declval<Range&>()[0])>;

    static constexpr Handle* kind = nullptr;

    Handle& handle(std::size_t index) {
        if (index >= std::size(handles_))
            throw_usage_error("weft: the range of a when_each() has shrunk in its loop.");
        return handles_[index];
    }
    std::size_t first_done() {
        std::size_t first = left_->size;
        std::int32_t earliest = 0;
        for (std::size_t at = 0; at != left_->size; ++at) {
            const Handle& each = handle(left_->data()[at]);
            if (!each.is_done()) continue;
            const std::uint32_t stamp = stamp_of(each);
            const std::int32_t since = stamp != 0 ? static_cast<std::int32_t>(stamp - together_) : 0;
            if (since <= 0) return at;
            if (first == left_->size || since < earliest) first = at, earliest = since;
        }
        return first;
    }
    WaitOutcome race() {
        SpareVector<Arm<Handle>> arms(left_->size);
        SpareVector<WaitRef> waits(left_->size);
        while (arms.size != left_->size) waits.add(arms.add(handle(left_->data()[arms.size])).ref());
        const WaitOutcome outcome = suspend_unless_stopped(waits.data(), waits.size, 1, where_);
        if constexpr (std::derived_from<std::remove_cv_t<Handle>, OperationBase>)
            together_ = last_stamp(kind);
        return outcome;
    }

    Range handles_;
    SourceLocation where_;
    std::optional<SpareVector<std::size_t>> left_;
    std::uint32_t together_ = 0;  // Handles with no later stamp than this count as ending together.
    std::size_t index_ = 0;
    bool done_ = false;
};

template <class Range>
concept RangeOfHandles = requires(Range& range) {
    std::size(range);
    stamp_of(range[0]);
};

}  // namespace detail

/// A loop that gives the index of each Coroutine or AsyncOperation as it ends, however that is:
/// `for (std::size_t index : when_each(loads)) show(loads[index].value());`. Those that end together, or have
/// ended already, come in their order. Leaving the loop stops none of them.
///
/// `handles` is an array, a vector or the like. What is added to it meanwhile is left out.
template <detail::RangeOfHandles Range>
[[nodiscard]] auto when_each(Range&& handles, SourceLocation where = SourceLocation::current()) {
    return detail::Loop(detail::EachHandle<Range>(std::forward<Range>(handles), where));
}

/// The same for a list: `when_each({walk, talk})`.
template <class Handle, std::size_t Count>
[[nodiscard]] auto when_each(Handle (&&handles)[Count],  // NOLINT(modernize-avoid-c-arrays)
                             SourceLocation where = SourceLocation::current()) {
    return when_each(std::to_array(std::move(handles)), where);
}

}  // namespace weft
