#pragma once

// Questions for the dynamic loader. Only ELF systems answer them.

#include <cstdint>

struct dl_phdr_info;

namespace weft::detail {

enum class Library {
    Unknown,     // such as code that was made at run time
    Program,     // the executable
    Own,         // the shared library that weft is linked into
    Unloadable,  // any other
};

[[nodiscard]] Library library_at(const void* address) noexcept;

// The file that `address` is from, or zeros.
[[nodiscard]] dl_phdr_info describe_library_at(const void* address) noexcept;

// Changes whenever a library is loaded or unloaded.
[[nodiscard]] std::uint64_t library_changes() noexcept;

}  // namespace weft::detail
