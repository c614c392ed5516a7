#pragma once

#if (defined(_MSVC_LANG) ? _MSVC_LANG : __cplusplus) < 202002L
#error "weft needs C++20: compile with -std=c++20 or later"
#endif

/// The first part of the version.
#define WEFT_VERSION_MAJOR 0
/// The second part of the version.
#define WEFT_VERSION_MINOR 3
/// The third part of the version.
#define WEFT_VERSION_PATCH 0
/// The version as one number, for `#if`: 1.2.3 is 10203.
#define WEFT_VERSION (WEFT_VERSION_MAJOR * 10000 + WEFT_VERSION_MINOR * 100 + WEFT_VERSION_PATCH)
/// The version as text.
#define WEFT_VERSION_STRING "0.3.0"
