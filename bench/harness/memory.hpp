#pragma once

#include <cstdint>

namespace bench {

/// The process's resident anonymous memory plus its page tables.
double resident_bytes();

/// How often this thread has called any form of operator new.
std::uint64_t allocation_count();

/// Writes to 64 MiB, as the rest of a game's frame does.
void sweep_caches();

}  // namespace bench
