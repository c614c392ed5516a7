#include "fiber/shared_stacks.hpp"

#include <weft/base/immortal.hpp>
#include "fiber/stack_pools.hpp"

#include <algorithm>
#include <mutex>
#include <new>

namespace weft::detail::shared_stacks {
namespace {

struct Shared {
    std::mutex mutex;
    StackPools pools;
};

Shared& shared() {
    static Immortal<Shared> instance;
    return instance.value;
}

Lease& lease_of(const Stack& stack) noexcept {
    return *std::launder(reinterpret_cast<Lease*>(stack.top() - sizeof(Lease)));
}

}  // namespace

Lease* newest_lease = nullptr;

Lease& acquire(std::size_t size, const Context& driver, const ExceptionState*& condition) {
    const std::scoped_lock lock(shared().mutex);
    const Stack stack = shared().pools.of_size(size).acquire();
    auto* lease =
        new (stack.top() - sizeof(Lease)) Lease{{stack, &driver}, nullptr, newest_lease, &condition};
    if (newest_lease != nullptr) newest_lease->newer = lease;
    return *(newest_lease = lease);
}

void release(const Stack& stack) noexcept {
    const std::scoped_lock lock(shared().mutex);
    const Lease& lease = lease_of(stack);
    (lease.newer != nullptr ? lease.newer->older : newest_lease) = lease.older;
    if (lease.older != nullptr) lease.older->newer = lease.newer;
    StackPool& pool = *stack.chunk->pool;
    StackPool::release(stack);
    pool.decay();  // There are no frames here to count.
}

bool mark_ending(const void* address) noexcept {
    const std::scoped_lock lock(shared().mutex);
    for (StackPool& pool : shared().pools) {
        if (const std::optional<Stack> stack = pool.stack_at(address)) {
            Lease& lease = lease_of(*stack);
            lease.ending = true;
            *lease.condition = &never_empty;
            return true;
        }
    }
    return false;
}

void trim() noexcept {
    const std::scoped_lock lock(shared().mutex);
    for (StackPool& pool : shared().pools) pool.trim();
}

std::vector<Use> in_use() {
    std::vector<Use> uses;
    const std::scoped_lock lock(shared().mutex);
    for (const Lease* lease = newest_lease; lease != nullptr; lease = lease->older)
        uses.push_back(lease->use);
    std::ranges::sort(uses, {}, [](const Use& use) { return use.stack.low; });
    return uses;
}

}  // namespace weft::detail::shared_stacks
