#include "scheduling/task/callback_scope.hpp"

namespace weft::detail {

void refuse_outside_coroutine(const char* action) {
    if (const Task* polled = reading_task(this_thread())) {
        throw UsageError(std::string("weft: ") + action + " inside a polled predicate of " +
                         label(*polled->result) + ". A predicate must answer at once.");
    }
    throw UsageError(std::string("weft: ") + action +
                     " outside a coroutine. Run the function with start_coroutine().");
}

}  // namespace weft::detail
