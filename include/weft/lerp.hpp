#pragma once

#include <weft/detail/compiler.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft {

namespace detail {

// These are compiled with weft, so they hold in a game that is built with -ffast-math.
// In whole_between(), numbers count from their type's lowest, so `zero` is where 0 lies.
std::uint64_t whole_between(std::uint64_t from, std::uint64_t to, double t, std::uint64_t zero,
                            std::uint64_t highest) noexcept;
bool is_finite_number(long double number) noexcept;
bool have_same_bytes(const void* one, const void* other, std::size_t size) noexcept;
[[noreturn]] void refuse_end_that_is_not_finite();

template <class T>
concept WholeNumber = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= sizeof(std::uint64_t);

namespace blending {

// Only those of the type's own namespace are to be found.
void slerp() = delete;
void lerp() = delete;

// The ways to blend two values. `takes<R>` says whether one can be called with a t of type R. In
// `keeps<R>` that t is in braces, which forbid narrowing, and so show the type of the parameter.
template <class T>
struct BySlerp {
    // GLM's vec3 has a slerp too, for directions. It would swing a position round the origin.
    static constexpr bool is_position = requires(T v) { T::length(), v.z; }
    &&!requires(T v) { v.w; };

    template <class R>
    static constexpr bool takes = !is_position && requires(const T& v, R t) {
        static_cast<T>(slerp(v, v, t));
    };
    template <class R>
    static constexpr bool keeps = requires(const T& v, R t) {
        slerp(v, v, {t});
    };

    template <class R>
    static auto blend(const T& from, const T& to, R t) {
        return static_cast<T>(slerp(from, to, t));
    }
};

template <class T>
struct ByLerp {
    template <class R>
    static constexpr bool takes = requires(const T& v, R t) {
        static_cast<T>(lerp(v, v, t));
    };
    template <class R>
    static constexpr bool keeps = requires(const T& v, R t) {
        lerp(v, v, {t});
    };

    template <class R>
    static auto blend(const T& from, const T& to, R t) {
        return static_cast<T>(lerp(from, to, t));
    }
};

template <class T>
struct ByWeights {
    template <class R>
    static constexpr bool takes = !std::is_scalar_v<T> && requires(const T& v, R t) {
        static_cast<T>(v * t + v * t);
    };
    template <class R>
    static constexpr bool keeps = requires(const T& v, R t) {
        v.operator*({t});
    }
    || requires(const T& v, R t) { operator*(v, {t}); };

    template <class R>
    static auto blend(const T& from, const T& to, R t) {
        return static_cast<T>(from * (1 - t) + to * t);
    }
};

// Returns a double or a float, whichever the way takes for t without truncation, or else void. A parameter
// that keeps a bool but no float is a whole number. A template that deduces its type keeps nothing.
template <class Way>
auto real_for() {
    constexpr bool takes_float = Way::template takes<float>;
    if constexpr (Way::template keeps<double> && Way::template takes<double>) {
        return 0.0;
    } else if constexpr (Way::template keeps<float> && takes_float) {
        return 0.0F;
    } else if constexpr (Way::template keeps<bool>) {
        return;
    } else if constexpr (Way::template takes<double>) {
        return 0.0;
    } else if constexpr (takes_float) {
        return 0.0F;
    }
}

template <class Way>
using RealFor = decltype(real_for<Way>());
template <class Way>
concept Works = !std::is_void_v<RealFor<Way>>;

template <class T>
auto way_for() {
    if constexpr (Works<BySlerp<T>>) {
        return BySlerp<T>();
    } else if constexpr (Works<ByLerp<T>>) {
        return ByLerp<T>();
    } else {
        return ByWeights<T>();
    }
}

}  // namespace blending

template <class T>
concept HasEquals = requires(const T& one, const T& other) {
    static_cast<bool>(one == other);
};

template <class T>
bool are_equal([[maybe_unused]] const T& one, [[maybe_unused]] const T& other) {
    if constexpr (HasEquals<T>) {
        return static_cast<bool>(one == other);
    } else {
        return std::is_trivially_copyable_v<T> &&
               have_same_bytes(WEFT_ADDRESS_OF(one), WEFT_ADDRESS_OF(other), sizeof(T));
    }
}

template <class T>
bool is_finite(const T& value);

template <class... Parts>
bool are_finite(const Parts&... parts) {
    return (is_finite(parts) && ...);
}

// False only if it is sure. Nothing lists the members of a struct, so this goes by their usual names, and by
// what arithmetic shows.
template <class T>
bool is_finite([[maybe_unused]] const T& value) {
    using Weights = blending::ByWeights<T>;
    bool finite = true;
    if constexpr (std::floating_point<T>) finite = is_finite_number(value);
    if constexpr (requires { are_finite(value.x, value.y); }) finite = are_finite(value.x, value.y);
    if constexpr (requires { are_finite(value.z); }) finite = finite && is_finite(value.z);
    if constexpr (requires { are_finite(value.w); }) finite = finite && is_finite(value.w);
    if constexpr (requires { are_finite(value.r, value.g, value.b); })
        finite = finite && are_finite(value.r, value.g, value.b);
    if constexpr (requires { are_finite(value.a); }) finite = finite && is_finite(value.a);
    if constexpr (blending::Works<Weights> && HasEquals<T>) {
        // Infinity times 0 is NaN, which equals nothing.
        const T blended = Weights::blend(value, value, blending::RealFor<Weights>{0});
        finite = finite && are_equal(blended, blended);
    }
    return finite;
}

}  // namespace detail

/// How a tween finds the values between two of type T. Specialise it for a type of your own, with the same
/// function. Otherwise:
///
/// - A whole number is rounded, and stops at the limits of its type.
/// - A type with a `slerp(from, to, t)` in its namespace uses that, or else its `lerp(from, to, t)`.
/// - Any other needs `+`, and `*` by a `double` or a `float`.
///
/// What would truncate `t` to a whole number does not compile.
template <class T>
struct Lerp {
    /// The value that is `t` of the way from `from` to `to`. An easing may take `t` below 0 or above 1.
    static T between(const T& from, const T& to, [[maybe_unused]] double t) {
        if constexpr (detail::WholeNumber<T>) {
            constexpr std::uint64_t highest = ~std::uint64_t{0} >> (64 - 8 * sizeof(T));
            constexpr std::uint64_t zero = std::is_signed_v<T> ? highest / 2 + 1 : 0;
            const auto raised = [](T number) { return static_cast<std::uint64_t>(number) + zero; };
            return static_cast<T>(detail::whole_between(raised(from), raised(to), t, zero, highest) - zero);
        } else if constexpr (std::floating_point<T>) {
            const std::common_type_t<T, double> first = from;
            // The difference could overflow only where the signs differ.
            return static_cast<T>((from < 0) == (to < 0) ? first + (to - first) * t
                                                         : first * (1 - t) + to * t);
        } else {
            using Way = decltype(detail::blending::way_for<T>());
            static_assert(detail::blending::Works<Way>,
                          "weft: this type cannot be tweened: it has no slerp, no lerp, and no + with a * by "
                          "a real number, or they would truncate t to a whole number. Specialise "
                          "weft::Lerp<T>, with static T between(const T& from, const T& to, double t).");
            if constexpr (detail::blending::Works<Way>) {
                // Rounding would make a value tremble that is where it should be.
                if (t != 0 && !detail::are_equal(from, to))
                    return Way::blend(from, to, static_cast<detail::blending::RealFor<Way>>(t));
            }
            return from;
        }
    }
};

}  // namespace weft
