#include "fiber/fiber.hpp"

#include "base/assert.hpp"

namespace weft::detail {

WEFT_OPAQUE void Fiber::call(Body body, void* argument) { body(argument); }

void Fiber::keep_exception(std::exception_ptr& error) noexcept {
    error = std::current_exception();
    if (error != nullptr) return;
    fatal(
        "a coroutine or a generator was unwound by pthread_exit(), pthread_cancel() or another language's "
        "exception, which cannot leave its stack. Return from it, and end the thread outside.");
}

}  // namespace weft::detail
