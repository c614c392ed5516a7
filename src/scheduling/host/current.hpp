#pragma once

// The current scheduler: the one that free functions act on.

#include "scheduling/host/core.hpp"

namespace weft::detail {

// Null if finding it would mean making this thread's default scheduler.
Core* existing_current_core() noexcept;

// The scheduler with this id, if the caller is one of its coroutines or callbacks.
WEFT_ALWAYS_INLINE inline Core* core_under_way(std::uint32_t id, const ThreadState& thread) noexcept {
    if (thread.running != nullptr && thread.running->set->id == id) [[likely]]
        return &core_of(*thread.running->set);
    return thread.callback != nullptr && thread.callback->set.id == id ? &core_of(thread.callback->set)
                                                                       : nullptr;
}

}  // namespace weft::detail
