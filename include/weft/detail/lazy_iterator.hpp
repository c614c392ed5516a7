#pragma once

#include <weft/detail/compiler.hpp>

#include <cstddef>
#include <utility>

namespace weft::detail {

struct EndOfRange {};

// An input iterator over a cursor, which has advance(), done() and value(). Advancing may wait or take an
// item, so it is put off until the next element is looked at: a loop that is left early then loses nothing.
template <class Cursor>
class LazyIterator {
public:
    using value_type = std::remove_cvref_t<decltype(std::declval<Cursor&>().value())>;
    using difference_type = std::ptrdiff_t;

    LazyIterator() noexcept = default;
    // A cursor `is_behind` if it must advance before it has an element.
    explicit LazyIterator(Cursor cursor, bool is_behind = true)
        : cursor_(std::move(cursor)), is_behind_(is_behind) {}

    WEFT_ALWAYS_INLINE decltype(auto) operator*() const { return catch_up().value(); }
    WEFT_ALWAYS_INLINE LazyIterator& operator++() {
        catch_up();
        is_behind_ = true;
        return *this;
    }
    void operator++(int) { ++*this; }
    WEFT_ALWAYS_INLINE bool operator==(EndOfRange /*end*/) const { return catch_up().done(); }

private:
    WEFT_ALWAYS_INLINE Cursor& catch_up() const {
        if (std::exchange(is_behind_, false)) cursor_.advance();
        return cursor_;
    }

    mutable Cursor cursor_{};
    mutable bool is_behind_ = true;
};

}  // namespace weft::detail
