// What Microsoft's static start-up library gives a program, and no DLL of its runtime does.

#include <windows.h>

#include <corecrt_startup.h>

#include <climits>
#include <cstdlib>
#include <utility>

int main(int argc, char** argv);

using Function = void (*)();

// The linker sorts sections by what follows the `$`, so these lie on either side of what the compiler lists.
#define BOUND(type, name, part, value) \
    __pragma(section(part, read)) __declspec(allocate(part)) extern type const name = value

BOUND(Function, first_static, ".CRT$XCA", nullptr);
BOUND(Function, last_static, ".CRT$XCZ", nullptr);
BOUND(Function, first_thread_local, ".CRT$XDA", nullptr);
BOUND(Function, last_thread_local, ".CRT$XDZ", nullptr);

namespace {

void call_each(const volatile Function* volatile from, const Function* volatile to) {
    for (const volatile Function* at = from; at != to; ++at) {
        if (const Function function = *at) function();
    }
}

struct Destructor {
    Function function;
    Destructor* older;
};
thread_local Destructor* newest_destructor = nullptr;

void WINAPI end_thread(void* /*module*/, DWORD /*reason*/, void* /*unused*/) {
    while (Destructor* next = newest_destructor) {
        newest_destructor = next->older;
        next->function();
        std::free(next);
    }
}

SRWLOCK statics_lock;
CONDITION_VARIABLE static_settled;

}  // namespace

extern "C" {

int _fltused = 1;
_ACRTIMP int _crt_atexit(Function function);
_ACRTIMP int _register_thread_local_exe_atexit_callback(PIMAGE_TLS_CALLBACK callback);

int atexit(Function function) { return _crt_atexit(function); }

// Thread-locals.

thread_local bool __tls_guard = false;
ULONG _tls_index = 0;

void __dyn_tls_on_demand_init() {
    if (!std::exchange(__tls_guard, true)) call_each(&first_thread_local, &last_thread_local);
}

void WINAPI __dyn_tls_init(void* module, DWORD reason, void* unused) {
    if (reason == DLL_THREAD_ATTACH) __dyn_tls_on_demand_init();
    if (reason == DLL_THREAD_DETACH) end_thread(module, reason, unused);
}

int __tlregdtor(Function function) {
    auto* added = static_cast<Destructor*>(std::malloc(sizeof(Destructor)));
    *added = {function, std::exchange(newest_destructor, added)};
    return 0;
}

#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
__declspec(allocate(".tls")) char _tls_start = 0;
__declspec(allocate(".tls$ZZZ")) char _tls_end = 0;
const PIMAGE_TLS_CALLBACK thread_callbacks[] = {__dyn_tls_init, nullptr};

extern const struct {
    const void* addresses[4];
    DWORD zeros_and_flags[2];
} _tls_used = {{&_tls_start, &_tls_end, &_tls_index, thread_callbacks}, {}};

// Local statics. A guard is 0 before, -1 during, and an epoch after.

int _Init_global_epoch = INT_MIN;
thread_local int _Init_thread_epoch = INT_MIN;

void _Init_thread_header(int* guard) {
    AcquireSRWLockExclusive(&statics_lock);
    while (*guard == -1) SleepConditionVariableSRW(&static_settled, &statics_lock, INFINITE, 0);
    (*guard == 0 ? * guard = -1 : _Init_thread_epoch = _Init_global_epoch);
    ReleaseSRWLockExclusive(&statics_lock);
}

static void settle_static(int* guard, bool is_made) {
    AcquireSRWLockExclusive(&statics_lock);
    if (is_made) _Init_thread_epoch = ++_Init_global_epoch;
    *guard = is_made ? _Init_global_epoch : 0;
    ReleaseSRWLockExclusive(&statics_lock);
    WakeAllConditionVariable(&static_settled);
}
void _Init_thread_footer(int* guard) { settle_static(guard, true); }
void _Init_thread_abort(int* guard) { settle_static(guard, false); }

void mainCRTStartup() {
    _configure_narrow_argv(_crt_argv_unexpanded_arguments);
    _initialize_narrow_environment();
    call_each(&first_static, &last_static);
    __dyn_tls_on_demand_init();
    _register_thread_local_exe_atexit_callback(end_thread);
    std::exit(main(*__p___argc(), *__p___argv()));
}
}
