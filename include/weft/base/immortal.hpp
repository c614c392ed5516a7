#pragma once

namespace weft::detail {

// A static that is never destroyed, for what other statics' destructors and other threads may still use
// while the process exits.
template <class T>
union Immortal {
    T value;

    constexpr Immortal() : value() {}
    Immortal(const Immortal&) = delete;
    Immortal& operator=(const Immortal&) = delete;
    ~Immortal() {}  // A defaulted one would be deleted.
};

}  // namespace weft::detail
