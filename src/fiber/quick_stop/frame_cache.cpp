#include "fiber/quick_stop/frame_cache.hpp"

#include "base/libraries.hpp"

#include <utility>

namespace weft::detail {

#ifdef WEFT_QUICK_STOP

WEFT_ALWAYS_INLINE const FrameRule& FrameCache::rule_for(std::uintptr_t return_address) noexcept {
    Entry* const first = &(*table_)[return_address * 0x9E3779B97F4A7C15U >> (64 - index_bits)];
    Entry* entry = first;
    for (; entry != first + most_probes && entry->return_address != 0; ++entry) {
        if (entry->return_address == return_address) return entry->rule;
    }
    if (entry == first + most_probes) entry = first;
    *entry = {return_address, read_frame_rule(return_address)};
    return entry->rule;
}

// Another library may now lie where one was unloaded.
WEFT_NOINLINE bool FrameCache::forget_if_libraries_changed() noexcept {
    const std::uint64_t changes = library_changes();
    if (std::exchange(library_changes_, changes) == changes) return false;
    *table_ = {};
    return true;
}

WEFT_OPAQUE std::uintptr_t FrameCache::find_cleanups(const Fiber& fiber) {
    // Asking for its address gives this function a frame pointer, which points at the caller's.
    const auto* own_frame = static_cast<const std::uintptr_t*>(WEFT_FRAME_ADDRESS());
    if (sanitizers::active() || !fiber.stack.contains(own_frame)) return must_throw;
    if (table_ == nullptr) {
        void* block = try_allocate_block(heap_, sizeof(Table), alignof(Table));
        if (block == nullptr) return must_throw;
        table_.reset(new (block) Table());
    }

    const auto outermost = reinterpret_cast<std::uintptr_t>(fiber.outermost_frame());
    std::uintptr_t frame_pointer = own_frame[0];
    std::uintptr_t return_address = own_frame[1];
    auto stack_pointer = reinterpret_cast<std::uintptr_t>(own_frame + 2);
    std::uintptr_t cleanups_end = no_cleanups;
    for (bool libraries_checked = false;;) {
        const FrameRule& rule = rule_for(return_address);
        if (rule.may_be_unloaded && !std::exchange(libraries_checked, true) && forget_if_libraries_changed())
            continue;
        if (rule.size == 0) return must_throw;
        const std::uintptr_t end = (rule.from_frame_pointer ? frame_pointer : stack_pointer) + rule.size;
        if (end > outermost) return end == outermost + 2 * sizeof(void*) ? cleanups_end : must_throw;
        if (rule.on_throw == OnThrow::Unknown || end <= stack_pointer) return must_throw;
        if (rule.on_throw == OnThrow::CleansUp) cleanups_end = end;

        const auto* words = reinterpret_cast<const std::uintptr_t*>(end);
        if (rule.saved[0] != 0) frame_pointer = *(words - rule.saved[0]);
        return_address = words[-1];
        stack_pointer = end;
    }
}

// No rule that this meets is stale: find_cleanups() has checked the libraries that these frames are in, and
// they cannot be unloaded while the frames last.
bool FrameCache::unwind(Frame& frame, std::uintptr_t end) noexcept {
    while (frame.stack_pointer < end) {
        if (table_ == nullptr) return false;
        const FrameRule& rule = rule_for(frame.goes_on_at);
        if (rule.on_throw == OnThrow::Unknown) return false;
        if (rule.on_throw == OnThrow::CleansUp) {
            frame.stack_pointer += rule.pushed_arguments;
            frame.goes_on_at = rule.landing_pad;
            break;
        }
        frame.stack_pointer =
            (rule.from_frame_pointer ? frame.preserved[0] : frame.stack_pointer) + rule.size;
        const auto* words = reinterpret_cast<const std::uintptr_t*>(frame.stack_pointer);
        for (std::size_t n = 0; n < rule.saved.size(); ++n) {
            if (rule.saved[n] != 0) frame.preserved[n] = *(words - rule.saved[n]);
        }
        frame.goes_on_at = words[-1];
    }
    return true;
}

#else

std::uintptr_t FrameCache::find_cleanups(const Fiber& /*fiber*/) {
    return static_cast<void>(heap_), must_throw;
}

#endif

}  // namespace weft::detail
