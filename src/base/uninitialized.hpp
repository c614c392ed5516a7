#pragma once

namespace weft::detail {

// Room for a T that is made later, if at all, and never destroyed.
template <class T>
union Uninitialized {
    Uninitialized() noexcept {}  // NOLINT(modernize-use-equals-default): that would be deleted
    ~Uninitialized() {}          // NOLINT(modernize-use-equals-default)
    Uninitialized(const Uninitialized&) = delete;
    Uninitialized& operator=(const Uninitialized&) = delete;

    T value;
};

}  // namespace weft::detail
