// Stand-ins for what weft and the C++ library use of the process, where that has state which would not
// rewind.

#include "base/assert.hpp"
#include "base/outside.hpp"
#include "rewind/destructors.hpp"
#include "rewind/seal/seal.hpp"

#include <weft/detail/process.hpp>
#include <weft/simulation.hpp>

#include <cerrno>
#include <clocale>

namespace weft::detail {
namespace {

[[noreturn]] void refuse_input() noexcept {
    fatal(
        "a simulation read a file, by std::cin, getc() or fread(). Hand it what it needs in its data or its "
        "Input.");
}

}  // namespace

extern "C" WEFT_USED const rewind::Seal rewind::weft_seal{mappings, for_each_heap_part, stacks_in_use,
                                                          bring_back_stacks, close_unused_stacks};

// RealTime cannot be linked. Whatever still comes to ask by its ClockId gets a time that rewinds.
double steady_seconds() noexcept { return rewind::seconds_played(); }

std::vector<CodePlace> find_user_calls(std::uintptr_t address) {
    std::vector<CodePlace> calls;
    if (rewind::host == nullptr) return calls;
    rewind::host->find_calls(address, [&calls](const char* file, int line, const char* function) noexcept {
        calls.push_back({file, line, function});
    });
    return calls;
}

void at_thread_exit(void (*function)() noexcept) noexcept {
    const auto call = [](void* given) { reinterpret_cast<void (*)()>(given)(); };
    rewind::add_destructor(rewind::Storage::ThreadLocal, call, reinterpret_cast<void*>(function));
}

extern "C" {

WEFT_USED int __wrap___cxa_atexit(void (*function)(void*), void* object, void* /*library*/) noexcept {
    return rewind::add_destructor(rewind::Storage::Static, function, object), 0;
}
WEFT_USED int __wrap_pthread_atfork(void (* /*before*/)(), void (* /*parent*/)(),
                                    void (* /*child*/)()) noexcept {
    return 0;
}

// A local static's guard: whether it is made, and whether it is being made. The usual ones may call the
// system.
WEFT_USED int __wrap___cxa_guard_acquire(bool* guard) noexcept {
    if (guard[1]) fatal("a script came to a local static whose initialiser is waiting in another script.");
    guard[1] = !guard[0];
    return guard[0] ? 0 : 1;
}
WEFT_USED void __wrap___cxa_guard_release(bool* guard) noexcept { guard[0] = std::exchange(guard[1], false); }
WEFT_USED void __wrap___cxa_guard_abort(bool* guard) noexcept { guard[1] = false; }

// The only locale with a name is "C", which is never allocated or freed. The host's stays as it is.
locale_t __real___newlocale(int parts, const char* name, locale_t base);
WEFT_USED locale_t __wrap___newlocale(int parts, const char* name, locale_t base) noexcept {
    return std::string_view(name) == "C" ? __real___newlocale(parts, name, base) : nullptr;
}
WEFT_USED locale_t __wrap_newlocale(int parts, const char* name, locale_t base) noexcept {
    return __wrap___newlocale(parts, name, base);
}
WEFT_USED const char* __wrap_setlocale(int /*part*/, const char* /*name*/) noexcept { return "C"; }
WEFT_USED std::intptr_t __wrap_iconv_open(const char* /*to*/, const char* /*from*/) noexcept { return -1; }
// The C++ library may look for settings of its own.
WEFT_USED char* __wrap_secure_getenv(const char* /*name*/) noexcept { return nullptr; }

// The C++ library prints its last words with this.
ssize_t __real_write(int file, const void* bytes, std::size_t size);
WEFT_USED ssize_t __wrap_write(int file, const void* bytes, std::size_t size) noexcept {
    return file == 1 || file == 2 ? __real_write(file, bytes, size) : (errno = EBADF, -1);
}

// libgcc has a function of this name, which would let threads link. The one that this calls is defined
// nowhere.
void weft_simulation_cannot_call_pthread_create();
WEFT_USED void __wrap_pthread_create() { weft_simulation_cannot_call_pthread_create(); }

// <iostream> links these, whether or not std::cin is used.
WEFT_USED void __wrap_getc() noexcept { refuse_input(); }
WEFT_USED void __wrap_getwc() noexcept { refuse_input(); }
WEFT_USED void __wrap_fread() noexcept { refuse_input(); }
}

}  // namespace weft::detail
