#include "fiber/leak_roots.hpp"

#ifdef __ELF__

#include <weft/detail/process.hpp>

#include <cstdlib>
#include <map>
#include <vector>

namespace weft::detail::leak_roots {
namespace {

// Keeps this bookkeeping out of sight of a program that counts its allocations, or makes them fail.
template <class T>
struct Malloc {
    using value_type = T;

    Malloc() = default;
    template <class U>
    Malloc(const Malloc<U>& /*other*/) noexcept {}

    static T* allocate(std::size_t count) noexcept {
        void* memory = std::malloc(count * sizeof(T));
        if (memory == nullptr) std::abort();
        return static_cast<T*>(memory);
    }
    static void deallocate(T* memory, std::size_t /*count*/) noexcept { std::free(memory); }
    bool operator==(const Malloc&) const noexcept = default;
};

struct Frames {
    void* const* begin = nullptr;  // null while the stack is not suspended
    void* const* end = nullptr;
    void* fake_stack = nullptr;
};

struct Roots {
    std::map<const void*, Frames, std::less<>, Malloc<std::pair<const void* const, Frames>>> stacks;
    std::vector<void*, Malloc<void*>> words;
};

Roots& roots() {
    static Immortal<Roots> instance;
    return instance.value;
}

// Reads red zones too. A local that is kept off the stack is in a fake frame, to which the real one points.
WEFT_NO_SANITIZE("address") void copy_words(const Frames& frames) {
    for (void* const* at = frames.begin; at < frames.end; ++at) {
        void* word = *at;
        if (word == nullptr) continue;
        roots().words.push_back(word);
        Frames fake;
        void* begin = nullptr;
        void* end = nullptr;
        if (frames.fake_stack != nullptr &&
            __asan_addr_is_in_fake_stack(frames.fake_stack, word, &begin, &end) != nullptr) {
            fake.begin = static_cast<void**>(begin);
            fake.end = static_cast<void**>(end);
            copy_words(fake);
        }
    }
}

// This runs after the destructors of statics and before the leak check, which then finds the live frames'
// words in a reachable block. To register whole stacks as roots would let dead frames hide real leaks.
void show_to_leak_check() {
    if (__sanitizer_start_switch_fiber == nullptr) return;
    const std::scoped_lock lock(process_mutex(Shared::Sanitizers));
    // In a library that is being unloaded, these would themselves be leaks.
    std::erase_if(roots().stacks, [](const auto& stack) { return stack.second.begin == nullptr; });
    for (const auto& [low, frames] : roots().stacks) copy_words(frames);
}
WEFT_RUN_AT_UNLOAD(show_to_leak_check);

}  // namespace

void suspended(const sanitizers::FiberId& fiber, const void* stopped_at, void* fake_stack) noexcept {
    const auto* low = static_cast<const std::byte*>(fiber.low);
    // The host may be on a fiber of its own, of which the sanitizer has not been told.
    if (std::less<const void*>()(stopped_at, low) || std::less<const void*>()(low + fiber.size, stopped_at))
        return;
    const std::scoped_lock lock(process_mutex(Shared::Sanitizers));
    roots().stacks[low] = {static_cast<void* const*>(stopped_at),
                           reinterpret_cast<void* const*>(low + fiber.size), fake_stack};
}

void resumed(const void* low) noexcept {
    const std::scoped_lock lock(process_mutex(Shared::Sanitizers));
    const auto found = roots().stacks.find(low);
    if (found != roots().stacks.end()) found->second = {};
}

bool forget(const void* low) noexcept {
    const std::scoped_lock lock(process_mutex(Shared::Sanitizers));
    const auto entry = roots().stacks.extract(low);
    return !entry.empty() && entry.mapped().begin != nullptr;
}

}  // namespace weft::detail::leak_roots

#endif
