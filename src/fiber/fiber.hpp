#pragma once

#include "fiber/context.hpp"
#include "fiber/stack_pool.hpp"

namespace weft::detail {

// A function that runs on a stack of its own. Coroutines and generators are both made of one.
//
// Its life: prepare(), a switch to `context`, and in the entry function arrive(), run() and leave_for_good().
class Fiber {
public:
    using Body = FunctionRef<void(void* argument)>;
    enum class Ending : std::uint8_t { Returned, Stopped, Threw };

    // How often a body that has been told to unwind may go on instead, before it is given up.
    static constexpr std::uint32_t most_stops_swallowed = 100;
    static constexpr std::uint32_t most_suspensions_refused = 100'000;

    explicit Fiber(const Stack& memory) noexcept : stack(memory) {}
    // One that never runs. Its frames are only ever prefetched.
    constexpr explicit Fiber(void* frames) noexcept : context{frames, {}}, stack(), outermost_frame_() {}

    // `entry` will run on the stack below `top`.
    void prepare(void* top, void (*entry)(RawTransfer)) noexcept {
        if (sanitizers::active()) sanitizers::create(context.fiber, stack.low, stack.size);
        const auto room = static_cast<std::size_t>(static_cast<std::byte*>(top) - stack.low);
        context.stopped_at = make_jump_target(top, room, entry);
    }

    static void arrive(RawTransfer raw) noexcept {
        const Transfer transfer = from_raw(raw);
        transfer.record();
        if (sanitizers::active()) {
            sanitizers::arrive(nullptr, static_cast<Context*>(transfer.place)->fiber, transfer.stopped_at);
        }
    }

    // Inlined into the entry function, since each frame between the two would make a stop dearer.
    WEFT_ALWAYS_INLINE Ending run(Body body, void* argument,
                                  std::exception_ptr& error) noexcept(fibers_catch_all) {
        memory::begin_on_stack(stack.low, stack.size);
        outermost_frame_ = WEFT_FRAME_ADDRESS();
        try {
            call(body, argument);
            return Ending::Returned;
        } catch (const StopSignal&) {
            return Ending::Stopped;
        } catch (...) {
            keep_exception(error);
            return Ending::Threw;
        }
    }

    // These return false once the body has gone on too often.
    [[nodiscard]] bool count_stop() noexcept { return ++stops_ <= most_stops_swallowed; }
    [[nodiscard]] bool count_refusal() noexcept { return ++refusals_ <= most_suspensions_refused; }
    [[nodiscard]] std::uint32_t stops_seen() const noexcept { return stops_; }
    [[nodiscard]] bool has_seen_stop() const noexcept { return stops_ != 0; }

    // The frames of the body lie below this address.
    [[nodiscard]] const void* outermost_frame() const noexcept { return outermost_frame_; }

    Context context;
    Stack stack;

private:
    // Keeps the body from being inlined into the entry function, whose frame a quick stop does not examine.
    static void call(Body body, void* argument);
    static void keep_exception(std::exception_ptr& error) noexcept;

    const void* outermost_frame_;
    std::uint32_t stops_ = 0;
    std::uint32_t refusals_ = 0;
};

}  // namespace weft::detail
