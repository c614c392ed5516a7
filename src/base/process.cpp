#include <weft/detail/process.hpp>

#include "base/assert.hpp"
#include "base/libraries.hpp"

#include <weft/detail/compiler.hpp>

#ifndef _WIN32
#include <pthread.h>
#endif

#include <algorithm>
#include <array>
#include <utility>

#ifdef __ELF__
extern "C" {
WEFT_WEAK void __tsan_acquire(void* address);
WEFT_WEAK void __tsan_release(void* address);
}
#endif

namespace weft::detail {
namespace {

using Mutexes = std::array<std::mutex, static_cast<std::size_t>(Shared::Small) + 1>;

Mutexes& mutexes() noexcept {
    static Immortal<Mutexes> all;
#ifndef _WIN32
    static constexpr auto lock = [] { std::ranges::for_each(all.value, &std::mutex::lock); };
    static constexpr auto unlock = [] { std::ranges::for_each(all.value, &std::mutex::unlock); };
    [[maybe_unused]] static const int registered = pthread_atfork(lock, unlock, unlock);
#endif
    return all.value;
}

std::atomic<bool> exiting_from_worker{false};

constinit thread_local std::array<void (*)() noexcept, 4> exit_functions{};

WEFT_OPAQUE void run_exit_functions() noexcept {
    for (auto& function : exit_functions) {
        if (function != nullptr) std::exchange(function, nullptr)();
    }
}

struct ThreadExit : Pinned {
    ~ThreadExit() { run_exit_functions(); }
};

#ifdef __ELF__
// For a shared library. Unlike a thread_local's destructor, a key can be taken back.
class ExitKey : ThreadExit {
public:
    ExitKey() noexcept : made_(pthread_key_create(&key_, [](void*) { run_exit_functions(); }) == 0) {}
    ~ExitKey() {
        if (made_.exchange(false)) pthread_key_delete(key_);
    }

    void watch_this_thread() noexcept {
        if (made_) pthread_setspecific(key_, this);
    }

private:
    pthread_key_t key_{};
    std::atomic<bool> made_;
};
#endif

}  // namespace

std::mutex& process_mutex(Shared what) noexcept { return mutexes()[static_cast<std::size_t>(what)]; }

void after_fork_in_child([[maybe_unused]] void (*function)() noexcept) noexcept {
#ifndef _WIN32
    mutexes();  // A child's handlers run in the order in which they were added.
    pthread_atfork(nullptr, nullptr, function);
#endif
}

WEFT_REPLACEABLE WEFT_OPAQUE void at_thread_exit(void (*function)() noexcept) noexcept {
    if (std::ranges::find(exit_functions, function) != exit_functions.end()) return;
    const auto place = std::ranges::find(exit_functions, nullptr);
    WEFT_ASSERT(place != exit_functions.end());
    *place = function;
#ifdef __ELF__
    static const bool in_program = library_at(&exiting_from_worker) == Library::Program;
    if (!in_program) {
        static ExitKey key;
        return key.watch_this_thread();
    }
#endif
    static thread_local const ThreadExit at_exit;  // This runs before any static is destroyed.
}

void note_exit_from_worker() noexcept { exiting_from_worker = true; }
bool is_exiting_from_worker() noexcept { return exiting_from_worker; }

#ifdef __ELF__

bool race_detector::active() noexcept { return __tsan_acquire != nullptr; }

void race_detector::publish(const void* atomic) noexcept {
    if (active()) __tsan_release(const_cast<void*>(atomic));
}

void race_detector::receive(const void* atomic) noexcept {
    if (active()) __tsan_acquire(const_cast<void*>(atomic));
}

#else

bool race_detector::active() noexcept { return false; }
void race_detector::publish(const void* /*atomic*/) noexcept {}
void race_detector::receive(const void* /*atomic*/) noexcept {}

#endif

}  // namespace weft::detail
