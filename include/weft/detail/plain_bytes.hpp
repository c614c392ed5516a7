#pragma once

// What can be found out about the bytes of a trivially copyable type.

#include <weft/detail/compiler.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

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

// Each converts to one member. None converts to an aggregate, so brace elision reaches nested members.
struct AnyMember {
    template <class T>
    requires(!std::is_aggregate_v<T>) operator T() const;  // NOLINT(google-explicit-constructor)
};
struct PointingMember {
    template <Pointing T>
    operator T() const;  // NOLINT(google-explicit-constructor)
};
struct UnionMember {
    template <class T>
    operator std::optional<T>() const;  // NOLINT(google-explicit-constructor)
    template <class... T>
    operator std::variant<T...>() const;  // NOLINT(google-explicit-constructor)
};
template <class Derived>
struct BaseOf {
    template <class T>
    requires(std::is_base_of_v<T, Derived> && !std::is_same_v<T, Derived>) operator T()
        const;  // NOLINT(google-explicit-constructor)
};
template <std::size_t>
using Before = AnyMember;

// Whether `Wanted` can initialise one of the first 128 members of T, at any depth.
template <class T, class Wanted, std::size_t... At>
constexpr bool has_member() noexcept {
    if constexpr (requires { T{Before<At>()..., Wanted()}; }) {
        return true;
    } else if constexpr (sizeof...(At) < 128 && requires { T{Before<At>()..., AnyMember()}; }) {
        return has_member<T, Wanted, At..., sizeof...(At)>();
    } else {
        return false;
    }
}

template <class T>
constexpr bool has_pointer() noexcept {
    return Pointing<T> || (alignof(T) >= alignof(void*) && has_member<T, PointingMember>());
}

// Zeroes what each optional and variant in it does not use. It goes into arrays, and structs of up to 12
// members.
template <class T>
void clear_unused(const T& value) noexcept;
template <class T>
void clear_unused(const std::optional<T>& value) noexcept;
template <class... T>
void clear_unused(const std::variant<T...>& value) noexcept;

// Of a union's `size` bytes, only those of `active` count, if that is not null.
template <class Active>
void clear_union(const void* start, std::size_t size, const Active* active) noexcept {
    auto* bytes = static_cast<std::byte*>(const_cast<void*>(start));
    const std::size_t used = active != nullptr && !std::is_empty_v<Active> ? sizeof(Active) : 0;
    std::memset(bytes + used, 0, size - used);
    if (used != 0) clear_unused(*active), clear_padding<Active>(bytes);
}
template <class T>
void clear_unused(const std::optional<T>& value) noexcept {
    clear_union(&value, sizeof(T), value ? WEFT_ADDRESS_OF(*value) : nullptr);
}
template <class... T>
void clear_unused(const std::variant<T...>& value) noexcept {
    std::size_t size = 0;
    ((size = sizeof(T) > size ? sizeof(T) : size), ...);
    std::visit([&](const auto& active) { clear_union(&value, size, WEFT_ADDRESS_OF(active)); }, value);
}

#define WEFT_LIST(...) __VA_ARGS__
#define WEFT_IF_HAS(members, ...)                                            \
    if constexpr (requires { T{WEFT_LIST members}; }) {                      \
        const auto& [__VA_ARGS__] = value;                                   \
        [](const auto&... each) { (clear_unused(each), ...); }(__VA_ARGS__); \
    } else

// clang-format off
template <class T>
void clear_unused([[maybe_unused]] const T& value) noexcept {
    if constexpr (!std::is_aggregate_v<T> || std::is_union_v<T> || !has_member<T, UnionMember>()) {
    } else if constexpr (requires { std::begin(value); }) {
        for (const auto& each : value) clear_unused(each);
    } else if constexpr (requires { T{BaseOf<T>()}; } || requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) {
    } else
    WEFT_IF_HAS(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k, l)
    WEFT_IF_HAS(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j, k)
    WEFT_IF_HAS(({}, {}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i, j)
    WEFT_IF_HAS(({}, {}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h, i)
    WEFT_IF_HAS(({}, {}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g, h)
    WEFT_IF_HAS(({}, {}, {}, {}, {}, {}, {}), a, b, c, d, e, f, g)
    WEFT_IF_HAS(({}, {}, {}, {}, {}, {}), a, b, c, d, e, f)
    WEFT_IF_HAS(({}, {}, {}, {}, {}), a, b, c, d, e)
    WEFT_IF_HAS(({}, {}, {}, {}), a, b, c, d)
    WEFT_IF_HAS(({}, {}, {}), a, b, c)
    WEFT_IF_HAS(({}, {}), a, b)
    WEFT_IF_HAS(({}), a)
    {}
}
// clang-format on

#undef WEFT_IF_HAS
#undef WEFT_LIST

template <class T>
void clear_what_does_not_count(void* bytes) noexcept {
    T value = load<T>(bytes);
    clear_unused(value);
    std::memcpy(bytes, WEFT_ADDRESS_OF(value), sizeof(T));
    clear_padding<T>(bytes);
}

}  // namespace weft::detail::rewind
