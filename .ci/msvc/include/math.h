// What Microsoft's header has, and Wine's lacks.
#pragma once
#include_next <math.h>

#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()

#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#define CLASSIFIER(name)                        \
    extern "C++" template <class Number>        \
    bool name(Number number) noexcept {         \
        return __builtin_##name(number * 1.0F); \
    }
CLASSIFIER(isfinite)
CLASSIFIER(isinf)
CLASSIFIER(isnan)
CLASSIFIER(isnormal)
#undef CLASSIFIER

extern "C" {
_ACRTIMP double nan(const char*);
inline long double atan2l(long double y, long double x) { return atan2(double(y), double(x)); }
}
