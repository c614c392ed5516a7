#pragma once

#include <weft/detail/crossing.hpp>

#include <cfenv>
#include <clocale>
#include <filesystem>
#include <vector>

namespace weft::detail::rewind {

// For weft-gdb.py: a list of where each copy of weft describes its layout, the host's first.
struct DebugLink {
    const void* layout;
    DebugLink* next;
};

// While one lives, the thread is as a simulation expects it on every machine: its locale is "C", and its
// floating-point modes are the default.
class SimulationModes : Pinned {
public:
    explicit SimulationModes(const Guest* guest) noexcept;
    ~SimulationModes();

private:
    locale_t locale_;
    femode_t modes_{};
    decltype(Guest::report_overflow) report_overflow_;
};

// A simulation's library, loaded apart from any other use of the same file.
class LoadedLibrary : Pinned {
public:
    // Throws UsageError unless it is a simulation of these types.
    LoadedLibrary(const std::filesystem::path& path, const Types& types);
    ~LoadedLibrary() { unload(); }

    [[nodiscard]] const Guest& guest() const noexcept { return *guest_; }
    [[nodiscard]] bool is_sealed() const noexcept { return guest_->mappings != nullptr; }
    [[nodiscard]] bool is_own_thread() const noexcept;
    // Its variables, and the thread-locals of its own thread.
    [[nodiscard]] std::span<const Range> statics() const noexcept { return statics_; }
    // All that has been loaded from its file.
    [[nodiscard]] Range image() const noexcept { return image_; }
    [[nodiscard]] bool rewinds(std::uintptr_t address) const noexcept;

private:
    void load(const std::filesystem::path& path);
    void find_statics();
    void unload() noexcept;

    std::string name_;  // as the dynamic linker knows it
    int copy_ = -1;     // a file in memory, if the one on disk was loaded already
    void* handle_ = nullptr;
    const Guest* guest_ = nullptr;
    std::vector<Range> statics_;
    Range image_{};
    std::uint64_t thread_;
    DebugLink debug_link_{};
};

}  // namespace weft::detail::rewind
