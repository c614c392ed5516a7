#include "fiber/memory.hpp"

#include <weft/errors.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <system_error>

namespace weft::detail::memory {
namespace {

// MADV_GUARD_INSTALL, from Linux 6.13: a guard that lives in the page tables and splits no mapping.
constexpr int guard_install = 102;
constexpr int guard_remove = 103;

constexpr int usable = PROT_READ | PROT_WRITE;

// With `replaced`, the new pages take the place of those at that address.
void* map(std::size_t size, int protection, void* replaced = nullptr) noexcept {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (replaced != nullptr ? MAP_FIXED : 0);
#ifdef MAP_NORESERVE
    flags |= MAP_NORESERVE;
#endif
    return mmap(replaced, size, protection, flags, -1, 0);
}

// Crash reporters and debuggers read from the stack pointer to the end of its mapping, so a stack that is a
// mapping of its own gives a small, whole dump. Each takes two, and they may use a quarter of the limit.
std::atomic<std::size_t> mapped_stacks{0};

// The number at `index` in one of Linux's files under /proc. It allocates nothing: memory may have run out.
std::optional<std::size_t> read_number(const char* path, int index = 0) noexcept {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return std::nullopt;
    std::array<char, 160> text{};
    const char* end = text.data() + std::max<ssize_t>(read(file, text.data(), text.size()), 0);
    close(file);
    std::size_t number = 0;
    for (const char* at = text.data(); at != end; --index) {
        const char* separator = std::from_chars(at, end, number).ptr;
        if (separator == at || separator == end) break;
        if (index == 0) return number;
        at = separator + 1;
    }
    return std::nullopt;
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
    const char* choice = std::getenv("WEFT_STACK_GUARD");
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

// What a call would have added to the process, in bytes.
struct Growth {
    std::size_t address_space = 0;
    std::size_t writable = 0;
};

// `column` is the one in /proc/self/statm that counts the pages to which the limit applies.
bool would_exceed(decltype(RLIMIT_AS) resource, int column, std::size_t more) noexcept {
    rlimit limit{};
    if (more == 0 || getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return false;
    return read_number("/proc/self/statm", column).value_or(0) * page_size() + more > limit.rlim_cur;
}

// Cutting a mapping in three takes no memory, and is far quicker than counting the lines of /proc/self/maps.
bool has_spare_mappings() noexcept {
    const std::size_t page = page_size();
    void* trial = map(3 * page, PROT_NONE);
    if (trial == MAP_FAILED) return false;
    const bool was_cut = mprotect(static_cast<std::byte*>(trial) + page, page, PROT_READ) == 0;
    munmap(trial, 3 * page);
    return was_cut;
}

// The system gives ENOMEM for all of these limits but the first, so each is examined in turn.
const char* limit_reached(int error, Growth growth) noexcept {
    if (error == EAGAIN) {
        return "The process is at its limit on locked memory: raise RLIMIT_MEMLOCK (ulimit -l), lower "
               "stack_size";
    }
    if (would_exceed(RLIMIT_AS, 0, growth.address_space)) {
        return "The process is at its limit on address space: raise RLIMIT_AS (ulimit -v), lower stack_size";
    }
    if (would_exceed(RLIMIT_DATA, 5, growth.writable)) {
        return "The process is at its limit on writable memory, which counts each stack whole: raise "
               "RLIMIT_DATA (ulimit -d), lower stack_size";
    }
    if (!has_spare_mappings()) {
        return "The process has run out of memory mappings, of which a stack can take two: raise "
               "vm.max_map_count";
    }
    if (growth.writable != 0 && read_number("/proc/sys/vm/overcommit_memory") == 2U) {
        return "The system is at its commit limit, which counts each stack whole while vm.overcommit_memory "
               "is 2: add swap, lower stack_size";
    }
    return "The system has no more memory or address space to give: lower stack_size";
}

[[noreturn]] void refuse(const char* what, Growth growth) {
    const int error = errno;
    const char* limit = limit_reached(error, growth);
    throw LimitError(std::string("weft: cannot ") + what + " (" + std::generic_category().message(error) +
                     "). " + limit + ", or use fewer coroutines.");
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

WEFT_REPLACEABLE Reservation reserve(std::size_t each, std::size_t count) {
    std::size_t size = each * count;
    static const std::size_t most_mapped_stacks =
        read_number("/proc/sys/vm/max_map_count").value_or(65530) / 8;
    const bool one_mapping = mapped_stacks >= most_mapped_stacks && !guards_take_mappings();
    if (!one_mapping) size += page_size();  // This keeps the last stack apart from whatever lies above.
    void* start = map(size, one_mapping ? usable : PROT_NONE);
    if (start == MAP_FAILED) refuse("reserve memory for a stack", {size, one_mapping ? size : 0});
#ifdef MADV_NOHUGEPAGE
    madvise(start, size, MADV_NOHUGEPAGE);  // One touched page must not cost two megabytes.
#endif
    return {static_cast<std::byte*>(start), size, 0, one_mapping};
}

WEFT_REPLACEABLE void release(const Reservation& reservation) noexcept {
    munmap(reservation.base, reservation.size);
    mapped_stacks -= reservation.mapped_stacks;
}

WEFT_REPLACEABLE void prepare_stack(Reservation& reservation, std::byte* low, std::size_t size) {
    std::byte* below = low - guard_size;
    if (reservation.one_mapping) {
        // The advice is refused on locked memory, where mprotect still works.
        if (madvise(below, guard_size, guard_install) == 0) return;
        if (mprotect(below, guard_size, PROT_NONE) != 0) refuse("guard a stack", {});
    } else if (mprotect(low, size, usable) != 0) {
        refuse("make a stack writable", {.writable = size});
    }
    ++reservation.mapped_stacks;
    ++mapped_stacks;
}

WEFT_REPLACEABLE void guard(std::byte* start) noexcept {
    if (guards_take_mappings() || madvise(start, guard_size, guard_install) != 0)
        mprotect(start, guard_size, PROT_NONE);
}

WEFT_REPLACEABLE void unguard(std::byte* start) noexcept {
    if (!guards_take_mappings()) madvise(start, guard_size, guard_remove);
    mprotect(start, guard_size, usable);
}

std::size_t resident_bytes(const std::byte* start, std::size_t size) noexcept {
    const std::size_t page = page_size();
    std::array<unsigned char, 2048> flags{};
    std::size_t pages = 0;
    for (std::size_t done = 0; done < size; done += flags.size() * page) {
        const std::size_t span = std::min(size - done, flags.size() * page);
        if (!find_resident(mincore, start + done, span, flags.data())) {
            // qemu-user refuses a range that has a guard in it.
            for (std::size_t at = 0; at != span; at += page)
                flags[at / page] = span != page && resident_bytes(start + done + at, page) != 0 ? 1 : 0;
        }
        for (std::size_t index = 0; index != span / page; ++index) pages += flags[index] & 1U;
    }
    return pages * page;
}

WEFT_REPLACEABLE void discard(std::byte* start, std::size_t size) noexcept {
#ifdef __linux__
    madvise(start, size, MADV_DONTNEED);
#else
    // On macOS and the BSDs that advice is only a hint, and frees nothing. Fresh pages do, and they read as
    // zeros, which used_depth() needs.
    map(size, usable, start);
#endif
}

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
