#include "fiber/memory.hpp"

#include <weft/base/compiler.hpp>
#include <weft/fiber/errors.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>
#include <system_error>

namespace weft::detail::memory {
namespace {

// MADV_GUARD_INSTALL, from Linux 6.13: a guard that lives in the page tables and splits no mapping.
constexpr int guard_install = 102;

constexpr int usable = PROT_READ | PROT_WRITE;

void* map(std::size_t size, int protection) noexcept {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
#ifdef MAP_NORESERVE
    flags |= MAP_NORESERVE;
#endif
    return mmap(nullptr, size, protection, flags, -1, 0);
}

// Crash reporters and debuggers read from the stack pointer to the end of its mapping, so a stack that is a
// mapping of its own gives a small, whole dump. Each takes two, and they may use a quarter of the limit.
std::atomic<std::size_t> mapped_stacks{0};

std::size_t find_most_mapped_stacks() noexcept {
    std::size_t limit = 65530;
    if (const int file = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC); file >= 0) {
        std::array<char, 32> text{};
        const auto length = read(file, text.data(), text.size());
        if (length > 0) std::from_chars(text.data(), text.data() + length, limit);
        close(file);
    }
    return limit / 8;
}

// The type of mincore's flags differs between systems.
template <class Address, class Flag>
bool find_resident(int (*ask)(Address, std::size_t, Flag*), const std::byte* start, std::size_t size,
                   unsigned char* flags) noexcept {
    return ask(const_cast<std::byte*>(start), size, reinterpret_cast<Flag*>(flags)) == 0;
}

// Emulators accept the advice and guard nothing, so the kernel is made to read from such a page.
bool light_guards_work() noexcept {
#ifndef __linux__
    return false;
#endif
    const char* choice = std::getenv("WEFT_STACK_GUARD");  // Only read
    if (choice != nullptr && std::string_view(choice) == "mprotect") return false;

    void* page = map(page_size(), usable);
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

Reservation reserve(std::size_t size) {
    static const std::size_t most_mapped_stacks = find_most_mapped_stacks();
    const bool one_mapping = mapped_stacks >= most_mapped_stacks && !guards_take_mappings();
    if (!one_mapping) size += page_size();  // This keeps the last stack apart from whatever lies above.
    void* start = map(size, one_mapping ? usable : PROT_NONE);
    if (start == MAP_FAILED) {
        refuse("reserve memory for a stack",
               "The process is out of address space, of locked memory or of mappings (vm.max_map_count): use "
               "a smaller stack_size or fewer coroutines.");
    }
#ifdef MADV_NOHUGEPAGE
    madvise(start, size, MADV_NOHUGEPAGE);  // One touched page must not cost two megabytes.
#endif
    return {static_cast<std::byte*>(start), size, 0, one_mapping};
}

void release(const Reservation& reservation) noexcept {
    munmap(reservation.base, reservation.size);
    mapped_stacks -= reservation.mapped_stacks;
}

void prepare_stack(Reservation& reservation, std::byte* low, std::size_t size, std::size_t guard_size) {
    std::byte* guard = low - guard_size;
    // The advice is refused on locked memory, where mprotect still works.
    if (reservation.one_mapping && madvise(guard, guard_size, guard_install) == 0) return;
    if ((reservation.one_mapping ? mprotect(guard, guard_size, PROT_NONE) : mprotect(low, size, usable)) !=
        0) {
        refuse("guard a stack",
               "The process has run out of memory mappings, of which each stack takes two here: raise "
               "vm.max_map_count, or use Linux 6.13 or later, where guards need take none.");
    }
    ++reservation.mapped_stacks;
    ++mapped_stacks;
}

void discard(std::byte* start, std::size_t size) noexcept { madvise(start, size, MADV_DONTNEED); }

// Reads whole pages of a stack, the sanitizers' red zones included.
WEFT_NO_SANITIZE("address", "thread")
std::size_t used_depth(const std::byte* low, std::size_t size) noexcept {
    const std::size_t page = page_size();
    std::array<unsigned char, 256> resident{};
    for (std::size_t done = 0; done < size; done += resident.size() * page) {
        const std::size_t span = std::min(size - done, resident.size() * page);
        if (!find_resident(mincore, low + done, span, resident.data())) return size;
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
