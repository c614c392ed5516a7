#include "fiber/memory.hpp"

#include <weft/errors.hpp>

#include <windows.h>

#include <psapi.h>

#include <algorithm>
#include <system_error>

namespace weft::detail::memory {
namespace {

// It holds what weft writes on a stack before a fiber runs there.
constexpr std::size_t first_commit = std::size_t{16} * 1024;
// A compiler for x64 need not probe a frame of up to 8 KiB, so a function's first access may skip two pages.
constexpr std::size_t guard_pages = 3;
// Windows reports an overflow a few pages before a stack's end, and the handler runs in those.
constexpr std::size_t least_overflow_room = std::size_t{16} * 1024;
constexpr std::size_t largest_guarantee = std::size_t{256} * 1024;
static_assert(least_overflow_room + largest_guarantee < guard_size);

// SetThreadStackGuarantee makes the report come earlier by that much, on any stack that the thread runs on.
std::size_t overflow_room() noexcept {
    ULONG guarantee = 0;  // Zero only asks.
    SetThreadStackGuarantee(&guarantee);
    return least_overflow_room + std::min<std::size_t>(guarantee, largest_guarantee);
}

// Where the usable pages of the range begin: above those that are only reserved, and the PAGE_GUARD.
std::byte* committed_part(std::byte* start, std::size_t size) noexcept {
    std::byte* at = start;
    for (MEMORY_BASIC_INFORMATION run; at < start + size && VirtualQuery(at, &run, sizeof run) != 0;
         at += run.RegionSize) {
        if (run.State == MEM_COMMIT && (run.Protect & PAGE_GUARD) == 0) break;
    }
    return std::min(at, start + size);
}

[[noreturn]] void refuse(const char* what, const char* limit) {
    const std::string cause = std::system_category().message(static_cast<int>(GetLastError()));
    throw LimitError(std::string("weft: cannot ") + what + " memory for a stack (" + cause + "). " + limit +
                     ": use a smaller stack_size or fewer coroutines.");
}

// Reading a page that was never touched would make it resident.
bool may_be_resident(const std::byte* page) noexcept {
    PSAPI_WORKING_SET_EX_INFORMATION info{};
    info.VirtualAddress = const_cast<std::byte*>(page);
    return !QueryWorkingSetEx(GetCurrentProcess(), &info, sizeof info) || info.VirtualAttributes.Valid;
}

}  // namespace

std::size_t page_size() noexcept {
    static const std::size_t size = [] {
        SYSTEM_INFO info;
        GetSystemInfo(&info);
        return info.dwPageSize;
    }();
    return size;
}

// Windows has no such limit, but Wine makes each committed range a mapping of its host's.
bool guards_take_mappings() noexcept {
    static const bool on_wine = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != nullptr;
    return on_wine;
}

Reservation reserve(std::size_t each, std::size_t count) {
    const std::size_t size = each * count;
    // The pages that a stack grows into take this protection.
    void* start = VirtualAlloc(nullptr, size, MEM_RESERVE, PAGE_READWRITE);
    if (start == nullptr) refuse("reserve", "The process is out of address space");
    return {static_cast<std::byte*>(start), size};
}

void release(const Reservation& reservation) noexcept { VirtualFree(reservation.base, 0, MEM_RELEASE); }

// As for a thread's stack, the top is committed with PAGE_GUARD pages below it, which Windows moves down as
// the stack grows.
void prepare_stack(Reservation& /*reservation*/, std::byte* low, std::size_t size) {
    const std::size_t guarded = guard_pages * page_size();
    std::byte* committed = low + size - first_commit;
    if (VirtualAlloc(committed, first_commit, MEM_COMMIT, PAGE_READWRITE) == nullptr ||
        VirtualAlloc(committed - guarded, guarded, MEM_COMMIT, PAGE_READWRITE | PAGE_GUARD) == nullptr) {
        refuse("commit", guards_take_mappings()
                             ? "Under Wine each stack takes two of the host's mappings (vm.max_map_count)"
                             : "The system's commit limit has been reached");
    }
}

void guard(std::byte* start) noexcept {
    DWORD before = 0;
    VirtualProtect(start, guard_size, PAGE_NOACCESS, &before);
}

void unguard(std::byte* start) noexcept {
    DWORD before = 0;
    VirtualProtect(start, guard_size, PAGE_READWRITE, &before);
}

std::size_t resident_bytes(const std::byte* start, std::size_t size) noexcept {
    std::size_t bytes = 0;
    MEMORY_BASIC_INFORMATION run;
    for (std::size_t done = 0; done < size && VirtualQuery(start + done, &run, sizeof run) != 0;
         done += run.RegionSize) {
        if (run.State == MEM_COMMIT) bytes += std::min<std::size_t>(run.RegionSize, size - done);
    }
    return bytes;
}

// Boost.Context keeps both fields from one switch to the next, but begins with the whole stack as committed.
void begin_on_stack(std::byte* low, std::size_t size) noexcept {
    constexpr std::size_t deallocation_stack = sizeof(void*) == 8 ? 0x1478 : 0xE0C;  // its place in the TEB
    auto* block = reinterpret_cast<NT_TIB*>(NtCurrentTeb());
    block->StackLimit = committed_part(low, size);
    *reinterpret_cast<void**>(reinterpret_cast<std::byte*>(block) + deallocation_stack) =
        low - overflow_room();
}

// The pages stay committed, since committing them again could fail. Unlocking pages that are not locked
// takes them out of the working set.
void discard(std::byte* start, std::size_t size) noexcept {
    std::byte* first = committed_part(start, size);
    const auto rest = static_cast<std::size_t>(start + size - first);
    if (rest == 0) return;
    VirtualAlloc(first, rest, MEM_RESET, PAGE_READWRITE);
    VirtualUnlock(first, rest);
}

std::size_t used_depth(const std::byte* low, std::size_t size) noexcept {
    const std::byte* high = low + size;
    for (const std::byte* page = committed_part(const_cast<std::byte*>(low), size); page != high;
         page += page_size()) {
        if (!may_be_resident(page)) continue;
        const std::byte* end = page + page_size();
        const std::byte* written =
            std::find_if(page, end, [](std::byte byte) { return byte != std::byte{}; });
        if (written != end) return static_cast<std::size_t>(high - written);
    }
    return 0;
}

}  // namespace weft::detail::memory
