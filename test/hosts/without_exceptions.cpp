// This file is compiled with -fno-exceptions, so a throw through it would run none of its destructors.

#include <weft/weft.hpp>

void patrol_without_exceptions(int& steps, int& destroyed) {
    const struct Count {
        int& total;
        ~Count() { ++total; }
    } count{destroyed};
    while (weft::try_yield() && weft::try_yield(0.5)) ++steps;
}
