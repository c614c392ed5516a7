#include "fiber/shared_stacks.hpp"

#include <weft/detail/process.hpp>

#include <algorithm>
#include <cstdlib>

namespace weft::detail::shared_stacks {
namespace {

// The lock must be held.
StackPools& pools() noexcept {
    static Immortal<StackPools> instance;
    return instance.value;
}

// Or a plug-in would leave these stacks behind each time that it is reloaded.
void free_pools() {
    const std::scoped_lock lock(process_mutex(Shared::Stacks));
    if (newest_lease == nullptr) pools().clear();
}
WEFT_RUN_AT_UNLOAD(free_pools);

}  // namespace

Lease* newest_lease = nullptr;

Lease& acquire(const std::shared_ptr<StackPools>& from, std::size_t size, const Context& driver) {
    const std::scoped_lock lock(process_mutex(Shared::Stacks));
    const Stack stack = (from != nullptr ? *from : pools()).of_size(size).acquire();
    auto* lease = new (stack.top() - sizeof(Lease)) Lease{stack, &driver, nullptr, newest_lease, from};
    if (newest_lease != nullptr) newest_lease->newer = lease;
    return *(newest_lease = lease);
}

void release(Lease& lease) noexcept {
    const std::shared_ptr<StackPools> kept = std::move(lease.pools);
    const std::scoped_lock lock(process_mutex(Shared::Stacks));
    (lease.newer != nullptr ? lease.newer->older : newest_lease) = lease.older;
    if (lease.older != nullptr) lease.older->newer = lease.newer;
    StackPool& pool = *lease.stack.chunk->pool;
    StackPool::release(lease.stack);
    pool.decay();  // There are no frames here to count.
}

void trim(StackPools* more) noexcept {
    const std::scoped_lock lock(process_mutex(Shared::Stacks));
    pools().trim();
    if (more != nullptr) more->trim();
}

std::vector<Use> in_use() {
    std::vector<Use> uses;
    const std::scoped_lock lock(process_mutex(Shared::Stacks));
    for (const Lease* lease = newest_lease; lease != nullptr; lease = lease->older) {
        uses.push_back({lease->stack, lease->driver});
    }
    std::ranges::sort(uses, {}, [](const Use& use) { return use.stack.low; });
    return uses;
}

}  // namespace weft::detail::shared_stacks
