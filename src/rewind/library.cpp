#include "rewind/library.hpp"

#include "base/libraries.hpp"
#include "base/outside.hpp"
#include "core/current.hpp"

#include <boost/core/demangle.hpp>

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

extern "C" {
WEFT_USED weft::detail::rewind::DebugLink weft_debug_simulations;

// Gives the calling thread's block of a library's thread-locals, for that library's number and an offset.
void* __tls_get_addr(const std::size_t*);
}

namespace weft::detail::rewind {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& why) {
    throw UsageError("weft: cannot load the simulation '" + path.string() + "': " + why + ".");
}

bool is_loaded(const std::string& name) noexcept {
    void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    return handle != nullptr && dlclose(handle) == 0;
}

const link_map& map_of(void* handle) noexcept {
    link_map* map = nullptr;
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    return *map;
}

void check_type(const std::filesystem::path& path, const char* role, const TypeMark& own,
                const TypeMark& its) {
    const bool has_names = own.name[0] != '\0' && its.name[0] != '\0';
    if (own.size == its.size && own.alignment == its.alignment &&
        (!has_names || std::string_view(own.name) == its.name)) {
        return;
    }
    const auto words = [](const TypeMark& type) {
        return boost::core::demangle(type.name) + " (" + std::to_string(type.size) + " bytes, aligned to " +
               std::to_string(type.alignment) + ")";
    };
    refuse(path, std::string("its ") + role + " is " + words(its) + ", and the host's is " + words(own) +
                     ". Build both from one header");
}

void check_needed_libraries(const std::filesystem::path& path, const link_map& map) {
    constexpr std::array<std::string_view, 6> harmless{"libc.so",  "libm.so", "libpthread.so",
                                                       "libdl.so", "ld-",     "libboost_context"};
    std::uintptr_t names = 0;
    for (const auto* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    }
    for (const auto* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag != DT_NEEDED) continue;
        const std::string name = reinterpret_cast<const char*>(names + entry->d_un.d_val);
        if (std::ranges::none_of(harmless, [&](std::string_view start) { return name.starts_with(start); })) {
            refuse(path, "it needs " + name +
                             ", whose state would not rewind. Link that statically or, for a sanitizer, "
                             "build the simulation unsealed");
        }
    }
}

// The library maps its heap while its statics are made, where it could only end the program.
void check_address_space(const std::filesystem::path& path) {
    constexpr std::size_t size = largest_heap + largest_heap / 16;
    void* trial =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED) {
        throw LimitError("weft: cannot load the simulation '" + path.string() +
                         "': its heap takes 1 GiB of address space. Raise RLIMIT_AS or RLIMIT_DATA.");
    }
    munmap(trial, size);
}

locale_t plain_locale() noexcept {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);  // This one is not allocated.
    return plain;
}

}  // namespace

SimulationModes::SimulationModes(const Guest* guest) noexcept
    : locale_(uselocale(plain_locale())),
      report_overflow_(
          std::exchange(report_other_overflow, guest != nullptr ? guest->report_overflow : nullptr)) {
    fegetmode(&modes_);
    fesetmode(FE_DFL_MODE);
}

SimulationModes::~SimulationModes() {
    report_other_overflow = report_overflow_;
    fesetmode(&modes_);
    uselocale(locale_);
}

LoadedLibrary::LoadedLibrary(const std::filesystem::path& path, const Types& types)
    : thread_(this_thread().id) {
    check_address_space(path);
    try {
        const SimulationModes modes(nullptr);
        load(path);
        const auto entry = reinterpret_cast<const void* (*)() noexcept>(dlsym(handle_, "weft_simulation"));
        if (entry == nullptr) refuse(path, "it has no WEFT_SIMULATION");
        const auto* guest = static_cast<const Guest*>(entry());
        if (guest->version != WEFT_VERSION) refuse(path, "it was built with another version of weft");
        guest_ = guest;
        check_type(path, "Input", types.input, guest->types.input);
        check_type(path, "Effect", types.effect, guest->types.effect);
        check_type(path, "View", types.view, guest->types.view);
        if (is_sealed()) check_needed_libraries(path, map_of(handle_));
        find_statics();
    } catch (...) {
        unload();
        throw;
    }
    const std::scoped_lock lock(process_mutex(Shared::Simulations));
    weft_debug_simulations.layout = describe_layout_once();
    DebugLink* last = &weft_debug_simulations;
    while (last->next != nullptr) last = last->next;
    debug_link_.layout = guest_->debug_layout;
    last->next = &debug_link_;
}

bool LoadedLibrary::is_own_thread() const noexcept { return thread_ == this_thread().id; }

bool LoadedLibrary::rewinds(std::uintptr_t address) const noexcept {
    const auto has_it = [address](const Range& range) { return range.contains(address); };
    return std::ranges::any_of(statics_, has_it) ||
           (is_sealed() &&
            std::ranges::any_of(std::span(guest_->mappings->ranges).first(guest_->mappings->count), has_it));
}

// The dynamic linker shares a file that it has loaded, so a second simulation gets a copy. That is named by
// the process's number, for a debugger to find.
void LoadedLibrary::load(const std::filesystem::path& path) {
    const std::scoped_lock lock(process_mutex(Shared::Simulations));
    name_ = path;
    if (is_loaded(name_)) {
        copy_ = memfd_create(path.filename().c_str(), MFD_CLOEXEC);
        name_ = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(copy_);
        std::error_code error(copy_ < 0 ? errno : 0, std::generic_category());
        if (!error) copy_file(path, name_, std::filesystem::copy_options::overwrite_existing, error);
        if (error) refuse(path, "it is in use, and cannot be copied (" + error.message() + ")");
    }
    handle_ = dlopen(name_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) refuse(path, dlerror());
}

void LoadedLibrary::find_statics() {
    const dl_phdr_info library = describe_library_at(guest_);
    const std::span segments(library.dlpi_phdr, library.dlpi_phnum);
    std::uintptr_t read_only_end = 0;
    for (const auto& segment : segments) {
        if (segment.p_type == PT_GNU_RELRO) read_only_end = segment.p_vaddr + segment.p_memsz;
    }
    for (const auto& segment : segments) {
        const std::uintptr_t start = std::max(segment.p_vaddr, read_only_end);
        const std::uintptr_t end = segment.p_vaddr + segment.p_memsz;
        if (segment.p_type == PT_LOAD) image_ = {reinterpret_cast<std::byte*>(library.dlpi_addr), end};
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 && start < end)
            statics_.push_back({reinterpret_cast<std::byte*>(library.dlpi_addr + start), end - start});
        if (segment.p_type == PT_TLS) {
            const std::array<std::size_t, 2> first{library.dlpi_tls_modid, 0};
            statics_.push_back({static_cast<std::byte*>(__tls_get_addr(first.data())), segment.p_memsz});
        }
    }
}

void LoadedLibrary::unload() noexcept {
    const SimulationModes modes(nullptr);
    const Mappings* mappings = guest_ != nullptr ? guest_->mappings : nullptr;
    if (guest_ != nullptr) guest_->close(is_own_thread());

    const std::scoped_lock lock(process_mutex(Shared::Simulations));
    for (DebugLink* link = &weft_debug_simulations; link != nullptr; link = link->next) {
        if (link->next == &debug_link_) link->next = debug_link_.next;
    }
    if (handle_ != nullptr) dlclose(handle_);
    // If something else holds it, its name and its memory stay taken.
    if (handle_ != nullptr && is_loaded(name_)) return;
    if (copy_ >= 0) close(copy_);
    for (std::size_t left = mappings != nullptr ? mappings->count : 0; left != 0; --left) {
        munmap(mappings->ranges[left - 1].start, mappings->ranges[left - 1].size);
    }
}

}  // namespace weft::detail::rewind
