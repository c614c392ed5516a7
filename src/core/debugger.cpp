#include "core/core.hpp"
#include "fiber/shared_stacks.hpp"

#ifdef _MSC_VER

// The layout is for gdb, which cannot read this ABI's debug information.
const void* weft::detail::describe_layout_once() noexcept { return nullptr; }

#else

// The types have no virtual bases, so their offsets are constants.
WEFT_ALLOW_OFFSETOF

extern "C" {

struct WeftDebugFact {
    const char* name;  // null after the last
    std::uintptr_t value;
};

WEFT_USED WeftDebugFact weft_debug_layout[48];
}

namespace weft::detail {
namespace {

// The script reads a String as it would a std::string.
#ifdef __GLIBCXX__
constexpr std::size_t allocator_before_text = sizeof(Allocator<char>);
#else
constexpr std::size_t allocator_before_text = 0;
#endif

template <class Base, class Derived>
std::uintptr_t offset_of_base() noexcept {
    alignas(Derived) std::byte storage[sizeof(Derived)];
    Base* base = reinterpret_cast<Derived*>(storage);
    return static_cast<std::uintptr_t>(reinterpret_cast<std::byte*>(base) - storage);
}

bool describe_layout() noexcept {
    using shared_stacks::Lease;
    const WeftDebugFact facts[] = {
        {"inboxes", reinterpret_cast<std::uintptr_t>(&Inbox::all_unlocked())},
        {"leases", reinterpret_cast<std::uintptr_t>(&shared_stacks::newest_lease)},
        {"record.size", saved_record_size()},
        {"core.inbox", offsetof(Core, inbox) + offset_of_base<Link<Inbox>, Inbox>()},
        {"core.id", offsetof(Core, id)},
        {"core.tasks", offsetof(Core, tasks)},
        {"task.link", offset_of_base<Link<InCore>, Task>()},
        {"task.stopped_at", offsetof(Task, fiber.context.stopped_at)},
        {"task.flags", offsetof(Task, state)},
        {"task.waiting_at", offsetof(Task, waiting_at)},
        {"task.waits", offsetof(Task, waits)},
        {"task.wait_count", offsetof(Task, wait_count)},
        {"task.result", offsetof(Task, result)},
        {"task.id", offsetof(Task, id)},
        {"task.stack", offsetof(Task, fiber.stack)},
        {"result.task", offsetof(Result, task)},
        {"result.name", offsetof(Result, name) + allocator_before_text},
        {"result.started_at", offsetof(Result, started_at)},
        {"wait.size", sizeof(Registration)},
        {"wait.trigger", offsetof(Registration, trigger)},
        {"wait.ended", offsetof(Registration, ended)},
        {"wait.awaited", offsetof(Registration, awaited)},
        {"lease.stack", offsetof(Lease, stack)},
        {"lease.driver", offsetof(Lease, driver)},
        {"lease.older", offsetof(Lease, older)},
        {"stack.low", offsetof(Stack, low)},
        {"stack.size", offsetof(Stack, size)},
        {"flag.in_nested_call", RunState::InNestedCall},
        {"flag.paused", RunState::Paused},
        {"flag.stopping", RunState::Stopping},
        {"trigger.timer", static_cast<std::uintptr_t>(Trigger::Time)},
        {"trigger.phase", static_cast<std::uintptr_t>(Trigger::Phase)},
        {"trigger.condition", static_cast<std::uintptr_t>(Trigger::Poll)},
        {"trigger.tween", static_cast<std::uintptr_t>(Trigger::Tween)},
        {"trigger.join", static_cast<std::uintptr_t>(Trigger::Join)},
#ifdef _LIBCPP_VERSION
        {"libc++", 1},
#endif
    };
    static_assert(sizeof(facts) < sizeof(weft_debug_layout));
    std::ranges::copy(facts, weft_debug_layout);
    return true;
}

}  // namespace

const void* describe_layout_once() noexcept {
    [[maybe_unused]] static const bool done = describe_layout();
    return weft_debug_layout;
}

}  // namespace weft::detail

#endif
