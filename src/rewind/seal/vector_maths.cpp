// Under -ffast-math, a loop over <cmath> calls glibc's libmvec, which goes by the processor. These take its
// place, and work out each lane by itself.

#ifdef __x86_64__

#include <cstddef>

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_LANES(T, name, isa, features, count, kinds, parameters, arguments)                           \
    namespace name##_##isa {                                                                              \
    using Vector [[gnu::vector_size(count * sizeof(T))]] = T;                                             \
    extern "C" [[gnu::target(features)]] Vector _ZGV##isa##N##count##kinds##_##name parameters noexcept { \
        for (std::size_t lane = 0; lane != count; ++lane) x[lane] = __builtin_##name arguments;           \
        return x;                                                                                         \
    }                                                                                                     \
    }
#define WEFT_WIDTHS(name, ...)                                                                                \
    WEFT_LANES(double, name, b, "sse2", 2, __VA_ARGS__) WEFT_LANES(float, name##f, b, "sse2", 4, __VA_ARGS__) \
    WEFT_LANES(double, name, c, "avx", 4, __VA_ARGS__) WEFT_LANES(float, name##f, c, "avx", 8, __VA_ARGS__)   \
    WEFT_LANES(double, name, d, "avx2", 4, __VA_ARGS__) WEFT_LANES(float, name##f, d, "avx2", 8, __VA_ARGS__) \
    WEFT_LANES(double, name, e, "avx512f", 8, __VA_ARGS__)                                                    \
    WEFT_LANES(float, name##f, e, "avx512f", 16, __VA_ARGS__)
#define WEFT_UNARY(name) WEFT_WIDTHS(name, v, (Vector x), (x[lane]))
#define WEFT_BINARY(name) WEFT_WIDTHS(name, vv, (Vector x, Vector y), (x[lane], y[lane]))
// NOLINTEND(bugprone-macro-parentheses)

WEFT_UNARY(sin) WEFT_UNARY(cos) WEFT_UNARY(tan) WEFT_UNARY(asin) WEFT_UNARY(acos) WEFT_UNARY(atan)
WEFT_UNARY(sinh) WEFT_UNARY(cosh) WEFT_UNARY(tanh) WEFT_UNARY(asinh) WEFT_UNARY(acosh) WEFT_UNARY(atanh)
WEFT_UNARY(exp) WEFT_UNARY(exp2) WEFT_UNARY(expm1) WEFT_UNARY(log) WEFT_UNARY(log2) WEFT_UNARY(log10)
WEFT_UNARY(log1p) WEFT_UNARY(cbrt) WEFT_UNARY(erf) WEFT_UNARY(erfc)
WEFT_BINARY(pow) WEFT_BINARY(atan2) WEFT_BINARY(hypot)
// clang-format on

#endif
