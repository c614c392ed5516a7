#pragma once

// What can be found out about the bytes of a trivially copyable type.

#include <weft/detail/compiler.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

namespace weft::detail::rewind {

// `bytes` need not be aligned.
template <class T>
T load(const void* bytes) noexcept {
    std::array<std::byte, sizeof(T)> copy;
    std::memcpy(copy.data(), bytes, sizeof(T));
    return std::bit_cast<T>(copy);
}

#if __has_builtin(__builtin_clear_padding)

template <class T>
void clear_padding(void* bytes) noexcept {
    T value = load<T>(bytes);
    __builtin_clear_padding(WEFT_ADDRESS_OF(value));
    std::memcpy(bytes, WEFT_ADDRESS_OF(value), sizeof(T));
}

#else

// To clang, padding is what has no constant value. It cannot evaluate this for pointers, unions or
// bit-fields.
template <class T>
constexpr std::array<bool, sizeof(T)> find_padding() noexcept {
    const auto bytes = __builtin_bit_cast(std::array<unsigned char, sizeof(T)>, T{});
    std::array<bool, sizeof(T)> is_padding{};
    for (std::size_t at = 0; at != sizeof(T); ++at) is_padding[at] = __builtin_constant_p(bytes[at] + 0) == 0;
    return is_padding;
}

template <class T>
void clear_padding([[maybe_unused]] void* bytes) noexcept {
    if constexpr (std::is_default_constructible_v<T> && !std::has_unique_object_representations_v<T>) {
        if constexpr (requires { typename std::bool_constant<find_padding<T>()[0]>; }) {
            static constexpr auto is_padding = find_padding<T>();
            for (std::size_t at = 0; at != sizeof(T); ++at) {
                if (is_padding[at]) static_cast<std::byte*>(bytes)[at] = {};
            }
        }
    }
}

#endif

template <class T>
concept Pointing = std::is_pointer_v<T> ||
    (!std::is_aggregate_v<T> && requires(T view) { view.data() + view.size(); });

// These initialise one member each. An aggregate's braces are then left out, so they go on into its members.
struct AnyMember {
    template <class T>
    requires(!std::is_aggregate_v<T>) operator T() const;  // NOLINT(google-explicit-constructor)
};
struct PointingMember {
    template <Pointing T>
    operator T() const;  // NOLINT(google-explicit-constructor)
};
template <std::size_t>
using Before = AnyMember;

// Whether a pointer, a span or a string_view is among the first 128 members of T, at any depth.
template <class T, std::size_t... At>
constexpr bool has_pointer() noexcept {
    if constexpr (Pointing<T> || requires { T{Before<At>()..., PointingMember()}; }) {
        return true;
    } else if constexpr (alignof(T) >= alignof(void*) && sizeof...(At) < 128 && requires {
                             T{Before<At>()..., AnyMember()};
                         }) {
        return has_pointer<T, At..., sizeof...(At)>();
    } else {
        return false;
    }
}

}  // namespace weft::detail::rewind
