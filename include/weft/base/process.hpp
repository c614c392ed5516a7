#pragma once

// What keeps state that is shared by the whole process safe across fork(), exit() and unloading.

#include <mutex>

namespace weft::detail {

// A thread that holds the lock of one of these may take only those that follow it.
enum class Shared { Network, Workers, Operations, Schedulers, Symbols, Stacks, Sanitizers, Small };

// fork() takes all of these first, so the child never finds one locked. They are never destroyed.
std::mutex& process_mutex(Shared what) noexcept;

// Has `function` called in the child of every later fork(), with the locks above free.
void after_fork_in_child(void (*function)() noexcept) noexcept;

// Has `function` called once, when this thread ends, calls exit() or unloads the library that weft is in.
// A thread_local's destructor would keep that library loaded.
void at_thread_exit(void (*function)() noexcept) noexcept;

// Set when exit() is called from background work. The other threads then go on while statics are destroyed.
void note_exit_from_worker() noexcept;
[[nodiscard]] bool is_exiting_from_worker() noexcept;

// ThreadSanitizer does not see the atomics of a weft that was built without it.
namespace race_detector {
[[nodiscard]] bool active() noexcept;
// These go before a store that publishes the user's data, and after the load that finds it.
void publish(const void* atomic) noexcept;
void receive(const void* atomic) noexcept;
}  // namespace race_detector

}  // namespace weft::detail
