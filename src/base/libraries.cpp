#include "base/libraries.hpp"

#ifdef __ELF__
#include <link.h>

#include <algorithm>
#include <span>
#endif

namespace weft::detail {

#ifdef __ELF__

namespace {

// Calls `visit` for each loaded file, the program first, until it returns true.
template <class Visit>
void for_each_library(Visit visit) noexcept {
    const auto call = [](dl_phdr_info* library, std::size_t /*size*/, void* state) {
        return (*static_cast<Visit*>(state))(*library) ? 1 : 0;
    };
    dl_iterate_phdr(call, &visit);
}

bool holds(const dl_phdr_info& library, const void* address) noexcept {
    const std::uintptr_t in_file = reinterpret_cast<std::uintptr_t>(address) - library.dlpi_addr;
    return std::ranges::any_of(std::span(library.dlpi_phdr, library.dlpi_phnum), [=](const auto& segment) {
        return segment.p_type == PT_LOAD && in_file - segment.p_vaddr < segment.p_memsz;
    });
}

char own_byte;

}  // namespace

Library library_at(const void* address) noexcept {
    Library found = Library::Unknown;
    for_each_library([&, index = 0](const dl_phdr_info& library) mutable {
        const bool is_program = index++ == 0;
        if (!holds(library, address)) return false;
        found = is_program                  ? Library::Program
                : holds(library, &own_byte) ? Library::Own
                                            : Library::Unloadable;
        return true;
    });
    return found;
}

dl_phdr_info describe_library_at(const void* address) noexcept {
    dl_phdr_info found{};
    for_each_library(
        [&](const dl_phdr_info& library) { return holds(library, address) && (found = library, true); });
    return found;
}

std::uint64_t library_changes() noexcept {
    std::uint64_t count = 0;
    for_each_library([&](const dl_phdr_info& library) {
        count = library.dlpi_adds + library.dlpi_subs;
        return true;
    });
    return count;
}

#else

Library library_at(const void* /*address*/) noexcept { return Library::Unknown; }
std::uint64_t library_changes() noexcept { return 0; }

#endif

}  // namespace weft::detail
