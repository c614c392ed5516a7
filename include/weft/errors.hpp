#pragma once

#include <weft/detail/function_ref.hpp>
#include <weft/version.hpp>

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>

/// Unity-style coroutines on fibers.
namespace weft {

/// The base of every error that weft defines.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The program broke one of weft's rules. The message says which, and what to do.
class UsageError : public Error {
public:
    using Error::Error;
};

/// A result was asked of something that is still running, was stopped, or ended without one.
class NoValue : public Error {
public:
    using Error::Error;
};

/// A stated limit was reached, or the system had no memory for a stack.
class LimitError : public Error {
public:
    using Error::Error;
};

/// What a coroutine's wait throws when what it waits on, such as an Event or a Channel, is destroyed.
class WaitAbandoned : public Error {
public:
    using Error::Error;
};

/// What a stop throws from a coroutine's wait, to unwind its stack. It is not a `std::exception`, so
/// ordinary handlers let it pass. A `catch (...)` should rethrow it.
struct StopSignal {};

/// How a suspension ended. See `suspend_unless_stopped()`.
enum class WaitEnd : std::uint8_t {
    Ended,     ///< The wait is over.
    CutShort,  ///< See `waits_are_cut_short()`.
    Stopped,   ///< The coroutine has been stopped. Call `throw_stop()`.
};

/// Throws the stop that `suspend_unless_stopped()` has returned.
[[noreturn]] void throw_stop();

/// A place in the program. Parts that are not known are empty.
struct CodePlace {
    std::string file;      ///< As the compiler was given it.
    int line = 0;          ///< Counted from 1.
    std::string function;  ///< Given only where the place was found from an address.
};

/// An error that nobody read, or a fault that the scheduler found.
struct ErrorReport {
    /// Empty if it was given none. For a behaviour's callback, "update" and so on.
    std::string coroutine_name;
    std::string message;       ///< The exception's `what()`.
    std::exception_ptr error;  ///< The exception itself.
    /// See `Owner::set_name()`. An unnamed scope has that of its coroutine's owner.
    std::string owner_name{};
    CodePlace started_at{};  ///< The call that started the coroutine, unless that was by name.
};

namespace detail {
// Derived, so that code which lets a stop pass lets yield_break() pass too.
struct BreakSignal : StopSignal {};

// The public headers throw through these, so that they also compile with exceptions turned off.
[[noreturn]] void throw_usage_error(const char* message);
[[noreturn]] void throw_no_value(const char* message);
// Null if it returns. It also makes an error where nothing may throw: with no memory, that is std::bad_alloc.
std::exception_ptr thrown_by(FunctionRef<void()> function) noexcept;
// The error for the waiters of something that is destroyed.
std::exception_ptr abandoned_error(const char* what) noexcept;

// In a catch block: a text that is the same for exceptions of exactly one type. It needs no RTTI.
[[nodiscard]] const char* current_exception_type() noexcept;

// Ends the program if the caller is in a library with another copy of the C++ runtime than weft's. The
// default argument is evaluated in the caller, so it is the function from the caller's copy.
void require_same_runtime(int (*count_uncaught)() noexcept = std::uncaught_exceptions) noexcept;
}  // namespace detail

}  // namespace weft
