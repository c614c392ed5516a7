// Catches a stack overflow in a signal handler.

#include "base/outside.hpp"
#include "fiber/context.hpp"
#include "fiber/memory.hpp"

#include <weft/detail/process.hpp>
#include <weft/diagnostics.hpp>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

namespace weft {
namespace detail {
namespace {

// An overflow leaves no room for a handler on the stack that it happens on. The engine's handler runs here
// too.
constexpr std::size_t signal_stack_size = std::size_t{256} * 1024;
constinit thread_local memory::Reservation signal_stack;
constinit thread_local bool signal_stack_is_settled = false;

void remove_signal_stack() noexcept {
    signal_stack_is_settled = true;
    stack_t current{};
    if (signal_stack.base == nullptr || sigaltstack(nullptr, &current) != 0) return;
    current.ss_flags = SS_DISABLE;
    if (current.ss_sp != signal_stack.base + memory::guard_size || sigaltstack(&current, nullptr) == 0) {
        memory::release(signal_stack);
    }
}

// Leaves one that the engine has given this thread. With no memory, it is tried again at the next call.
void provide_signal_stack() noexcept {
    if (signal_stack_is_settled) return;
    stack_t current{};
    signal_stack_is_settled = sigaltstack(nullptr, &current) != 0 || (current.ss_flags & SS_DISABLE) == 0;
    if (signal_stack_is_settled) return;
    at_thread_exit(remove_signal_stack);
    constexpr std::size_t guard = memory::guard_size;
    try {
        if (signal_stack.base == nullptr) signal_stack = memory::reserve(guard + signal_stack_size);
        memory::prepare_stack(signal_stack, signal_stack.base + guard, signal_stack_size);
    } catch (const std::exception&) {
        return;
    }
    current.ss_sp = signal_stack.base + guard;
    current.ss_size = signal_stack_size;
    current.ss_flags = 0;
    sigaltstack(&current, nullptr);
    signal_stack_is_settled = true;
}

// Spares the faults that a host expects, such as a garbage collector's, the search for a stack.
bool is_near_stack_pointer(std::uintptr_t address, [[maybe_unused]] const void* context) noexcept {
#if defined(__linux__) && defined(__x86_64__)
    const auto pointer =
        static_cast<std::uintptr_t>(static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP]);
#elif defined(__linux__) && defined(__aarch64__)
    const std::uintptr_t pointer = static_cast<const ucontext_t*>(context)->uc_mcontext.sp;
#else
    const std::uintptr_t pointer = address;
#endif
    return std::max(address, pointer) - std::min(address, pointer) <= 2 * memory::guard_size;
}

// Some systems report a guard page as a bus error.
constexpr std::array signals{SIGSEGV, SIGBUS};
std::array<struct sigaction, signals.size()> host_actions{};

// Does what the system would have done without weft's handler.
void pass_on(int number, siginfo_t* info, void* context, bool is_fault) {
    struct sigaction& kept = host_actions[number == signals[0] ? 0 : 1];
    const struct sigaction action = kept;
    if (action.sa_handler == SIG_IGN && !is_fault) return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        std::signal(number, SIG_DFL);
        if (!is_fault) std::raise(number);
        return;  // A fault happens again, so a core file shows where it did.
    }
    if ((static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0) kept.sa_handler = SIG_DFL;
    (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(number, info, context)
                                        : action.sa_handler(number);
}

void on_signal(int number, siginfo_t* info, void* context) {
    static std::atomic<std::uintptr_t> last_examined{0};  // A host's handler may return to the same fault.
    const int error = errno;
    const bool is_fault = info->si_code > 0;
    const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
    if (is_fault && is_near_stack_pointer(address, context) && last_examined.exchange(address) != address) {
        report_overflow(address, false, [](std::string_view text) {
            [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
        });
    }
    errno = error;
    pass_on(number, info, context, is_fault);
}

// This code may be in a plug-in that is being unloaded.
void uninstall() {
    for (std::size_t index = 0; index < signals.size(); ++index) {
        struct sigaction current {};
        if (sigaction(signals[index], nullptr, &current) != 0 || current.sa_sigaction != on_signal) continue;
        sigaction(signals[index], &host_actions[index], nullptr);
    }
}
// By a pointer, so that a library which never installs the handler does not link it.
void (*undo)() = [] {};
WEFT_RUN_AT_UNLOAD(undo);

bool install() noexcept {
    undo = uninstall;
    for (std::size_t index = 0; index < signals.size(); ++index) {
        if (sigaction(signals[index], nullptr, &host_actions[index]) != 0) return false;
        struct sigaction action = host_actions[index];  // The host's handler keeps its mask.
        action.sa_sigaction = on_signal;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK | (action.sa_flags & (SA_NODEFER | SA_RESTART));
        if (sigaction(signals[index], &action, nullptr) != 0) return false;
    }
    thread_hook.store(provide_signal_stack);
    return true;
}

}  // namespace
}  // namespace detail

bool install_overflow_handler() noexcept {
    static const bool installed = detail::install();
    detail::run_thread_hook();
    return installed;
}

}  // namespace weft
