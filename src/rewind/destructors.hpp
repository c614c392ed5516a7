#pragma once

// A simulation keeps its own lists of the statics and thread-locals that it has made. The C library's would
// keep those of a frame that has been rewound, and a thread-local there would keep the library from being
// unloaded.
namespace weft::detail::rewind {

enum class Storage : bool { Static, ThreadLocal };

void add_destructor(Storage storage, void (*function)(void*), void* object) noexcept;
// Those of thread-locals, if this is their thread, and then those of statics. The newest comes first.
void run_destructors(bool is_own_thread) noexcept;

}  // namespace weft::detail::rewind
