#pragma once

#include "http/transfer.hpp"

namespace weft::detail::http {

// Gives the size of a regular file. Throws Failure for anything else, since opening a pipe or a device can
// block for ever.
std::uintmax_t size_of_regular_file(const std::filesystem::path& path);

// Does the whole of a file's transfer, and blocks meanwhile, so it needs a thread of its own.
void read_file(Transfer& transfer) noexcept;

}  // namespace weft::detail::http
