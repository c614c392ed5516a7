#pragma once

/// @file
/// Include this in one source of a simulation, for libraries that name the clock or files, as Box2D and Lua
/// do. Every clock then gives the sum of the steps' `dt`, from the start of 1970. No file, program or
/// variable of the environment is found. An unsealed simulation still has the real ones.

#include <weft/simulation.hpp>

#include <cerrno>
#include <cmath>
#include <ctime>

/// @cond
namespace weft::detail::rewind {

inline long ticks_played(double each_second) noexcept { return std::lround(seconds_played() * each_second); }

}  // namespace weft::detail::rewind

// The linker sends a sealed simulation's calls of NAME to __wrap_NAME.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_STAND_IN(type, name) extern "C" [[gnu::weak]] type __wrap_##name
#define WEFT_FAILS(name) \
    WEFT_STAND_IN(long, name)() noexcept { return errno = ENOENT, -1; }
#define WEFT_GIVES_0(name) \
    WEFT_STAND_IN(long, name)() noexcept { return errno = ENOENT, 0; }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_STAND_IN(std::clock_t, clock)() noexcept { return weft::detail::rewind::ticks_played(CLOCKS_PER_SEC); }
WEFT_STAND_IN(std::time_t, time)(std::time_t* place) noexcept {
    const std::time_t now = weft::detail::rewind::ticks_played(1e6) / 1'000'000;
    return place != nullptr ? *place = now : now;
}
WEFT_STAND_IN(int, clock_gettime)(int /*clock*/, std::timespec* now) noexcept {
    const long nanoseconds = weft::detail::rewind::ticks_played(1e9);
    return *now = {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000}, 0;
}
// A timeval has the shape of a timespec.
WEFT_STAND_IN(int, gettimeofday)(std::timespec* now, void* /*zone*/) noexcept {
    const long microseconds = weft::detail::rewind::ticks_played(1e6);
    return *now = {microseconds / 1'000'000, microseconds % 1'000'000}, 0;
}
WEFT_STAND_IN(void, exit)(int /*status*/) noexcept { std::terminate(); }
WEFT_STAND_IN(const char*, dlerror)() noexcept { return "a simulation has no files"; }

// clang-format off
WEFT_GIVES_0(fopen) WEFT_GIVES_0(fopen64) WEFT_GIVES_0(freopen) WEFT_GIVES_0(freopen64) WEFT_GIVES_0(tmpfile)
WEFT_GIVES_0(tmpfile64) WEFT_GIVES_0(popen) WEFT_GIVES_0(fgets) WEFT_GIVES_0(feof) WEFT_GIVES_0(clearerr)
WEFT_GIVES_0(getenv) WEFT_GIVES_0(dlopen) WEFT_GIVES_0(dlsym) WEFT_GIVES_0(sched_yield)
WEFT_GIVES_0(gmtime_r) WEFT_GIVES_0(localtime_r) WEFT_GIVES_0(strftime)
WEFT_FAILS(fclose) WEFT_FAILS(pclose) WEFT_FAILS(close) WEFT_FAILS(dlclose) WEFT_FAILS(setvbuf) WEFT_FAILS(__uflow)
WEFT_FAILS(remove) WEFT_FAILS(rename) WEFT_FAILS(mkstemp) WEFT_FAILS(mkstemp64) WEFT_FAILS(system) WEFT_FAILS(mktime)
// clang-format on

#undef WEFT_GIVES_0
#undef WEFT_FAILS
#undef WEFT_STAND_IN
    /// @endcond
