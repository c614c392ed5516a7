#include "fiber/memory.hpp"

#include <weft/base/compiler.hpp>
#include <weft/fiber/errors.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <string_view>
#include <system_error>

namespace weft::detail::memory {
namespace {

// MADV_GUARD_INSTALL, from Linux 6.13: a guard that lives in the page tables and splits no mapping.
constexpr int guard_install = 102;

void* map(std::size_t size) noexcept {
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

// Emulators accept the advice and guard nothing, so the kernel is made to read from such a page.
bool light_guards_work() noexcept {
    const char* choice = std::getenv("WEFT_STACK_GUARD");  // Only read
    if (choice != nullptr && std::string_view(choice) == "mprotect") return false;

    void* page = map(page_size());
    if (page == MAP_FAILED) return false;
    bool guarded = false;
    std::array<int, 2> ends{};
    if (madvise(page, page_size(), guard_install) == 0 && pipe(ends.data()) == 0) {
        guarded = write(ends[1], page, 1) < 0 && errno == EFAULT;
        close(ends[0]);
        close(ends[1]);
    }
    munmap(page, page_size());
    return guarded;
}

[[noreturn]] void refuse(const char* what, const char* advice) {
    const std::string cause = std::generic_category().message(errno);
    throw LimitError(std::string("weft: cannot ") + what + " (" + cause + "). " + advice);
}

}  // namespace

std::size_t page_size() noexcept {
    static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    return size;
}

bool guards_take_mappings() noexcept {
    static const bool take = !light_guards_work();
    return take;
}

std::byte* reserve(std::size_t size) {
    void* start = map(size);
    if (start == MAP_FAILED) {
        refuse("reserve memory for a stack",
               "The process is out of address space or of mappings (vm.max_map_count): use a smaller "
               "stack_size or fewer coroutines.");
    }
#ifdef MADV_NOHUGEPAGE
    madvise(start, size, MADV_NOHUGEPAGE);  // One touched page must not cost two megabytes.
#endif
    return static_cast<std::byte*>(start);
}

void release(std::byte* start, std::size_t size) noexcept { munmap(start, size); }

void prepare_stack(std::byte* low, std::size_t /*size*/, std::size_t guard_size) {
    std::byte* guard = low - guard_size;
    // The advice is also refused on locked memory, where mprotect still works.
    if (!guards_take_mappings() && madvise(guard, guard_size, guard_install) == 0) return;
    if (mprotect(guard, guard_size, PROT_NONE) != 0) {
        refuse("guard a stack",
               "The process has run out of memory mappings, of which each stack takes two here: raise "
               "vm.max_map_count, or use Linux 6.13 or later, where guards take none.");
    }
}

void discard(std::byte* start, std::size_t size) noexcept { madvise(start, size, MADV_DONTNEED); }

// Reads whole pages of a stack, the sanitizers' red zones included.
WEFT_NO_SANITIZE("address", "thread")
std::size_t used_depth(const std::byte* low, std::size_t size) noexcept {
    const std::size_t page = page_size();
    std::array<unsigned char, 256> resident{};
    for (std::size_t done = 0; done < size; done += resident.size() * page) {
        const std::size_t span = std::min(size - done, resident.size() * page);
        if (mincore(const_cast<std::byte*>(low + done), span, resident.data()) != 0) return size;
        for (std::size_t index = 0; index < span / page; ++index) {
            if ((resident[index] & 1U) == 0) continue;
            const std::size_t first = done + index * page;
            for (std::size_t at = first; at < first + page; ++at) {
                if (low[at] != std::byte{}) return size - at;
            }
        }
    }
    return 0;
}

}  // namespace weft::detail::memory
