#include "scheduling/task/this_thread.hpp"

#include "fiber/thread_hook.hpp"

#include <atomic>

namespace weft::detail {
namespace {

// For a thread that is in no pass. It is only ever read.
constinit union ClosedLane {
    constexpr ClosedLane() : lane() {}
    ~ClosedLane() {}  // Other threads may use it while the process exits.
    Lane lane;
} closed;

WEFT_NOINLINE ThreadState& enroll(ThreadState& thread) noexcept {
    static std::atomic<std::uint32_t> last_id{0};
    thread.id = ++last_id;
    thread.lane = &closed.lane;
    thread.exceptions = &exception_state();
    if (!sanitizers::active()) thread.plain_jump_condition = thread.exceptions;
    run_thread_hook();
    return thread;
}

}  // namespace

constinit thread_local ThreadState raw_thread_state;

WEFT_OPAQUE ThreadState& this_thread() noexcept {
    WEFT_SIDE_EFFECT();
    ThreadState& thread = raw_thread_state;
    return thread.id != 0 ? thread : enroll(thread);
}

}  // namespace weft::detail
