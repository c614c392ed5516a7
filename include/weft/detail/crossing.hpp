#pragma once

// All that passes between a simulation's library and its host. Each has a heap and a C++ runtime of its own,
// so no exception crosses, and nothing that owns memory.

#include <weft/detail/function_ref.hpp>
#include <weft/detail/pinned.hpp>
#include <weft/detail/plain_bytes.hpp>
#include <weft/version.hpp>

#include <cstdint>
#include <span>
#include <string_view>
#include <typeinfo>

namespace weft::detail::rewind {

struct TypeMark {
    const char* name;  // mangled, or empty without RTTI
    std::size_t size;
    std::size_t alignment;
    bool has_pointer;
    void (*clear_padding)(void* bytes) noexcept;
};
struct Types {
    TypeMark input, effect, view;
};

template <class T>
TypeMark mark_of() noexcept {
    static_assert(std::is_trivially_copyable_v<T>,
                  "weft: a simulation's Input, Effect and View must be trivially copyable, since each side "
                  "has a heap of its own. Use std::array in place of a string or a vector.");
#ifdef __cpp_rtti
    const char* name = typeid(T).name();
#else
    const char* name = "";
#endif
    return {name, sizeof(T), alignof(T), has_pointer<T>(), clear_what_does_not_count<T>};
}

struct Range {
    std::byte* start;
    std::size_t size;

    [[nodiscard]] bool contains(std::uintptr_t address) const noexcept {
        return address - reinterpret_cast<std::uintptr_t>(start) < size;
    }
};

constexpr std::size_t largest_heap = std::size_t{1} << 30;

// The address space that a sealed library has taken. The list is stored in its own first mapping, so it is
// not rewound, and outlives the library.
struct Mappings {
    static constexpr std::size_t most = 4096;

    std::size_t count;
    std::array<Range, most> ranges;
};

// The type that the host is to throw.
enum class ErrorKind : std::uint8_t { None, Usage, Limit, Argument, Other };

using OnPlace = FunctionRef<void(const char* file, int line, const char* function)>;

struct Host {
    void* self;
    std::span<const std::byte> data;
    // Gives Limit if the host has no memory, and Usage if the effect points into memory that rewinds.
    ErrorKind (*on_effect)(void* self, const void* effect) noexcept;
    // Returns false if the host has no memory.
    bool (*on_error)(void* self, const std::array<const char*, 4>& name_message_owner_file,
                     int line) noexcept;
    // The dump, or the message of a failure.
    void (*on_text)(void* self, const char* text) noexcept;
    void (*find_calls)(std::uintptr_t address, OnPlace on_place) noexcept;
};

struct Guest {
    int version;  // This stays first.
    Types types;
    const void* debug_layout;
    const Mappings* mappings;  // null unless it is sealed

    bool has_checksum;

    ErrorKind (*open)(const Host& host) noexcept;
    ErrorKind (*check_dt)(double dt) noexcept;
    ErrorKind (*step)(const void* input, double dt) noexcept;
    ErrorKind (*view)(void* view) noexcept;
    ErrorKind (*checksum)(std::uint64_t* sum) noexcept;
    ErrorKind (*dump)() noexcept;
    // Visits the table of stacks first, and then the used parts of the heap and of each stack.
    void (*for_each_part)(FunctionRef<void(Range)> visit) noexcept;
    // Takes a saved copy of the table of stacks. If the system refuses, it returns false and nothing has
    // changed.
    bool (*bring_back_stacks)(const std::byte* first_part) noexcept;
    void (*report_overflow)(std::uintptr_t address, bool is_certain,
                            void (*print)(std::string_view)) noexcept;
    void (*close)(bool is_own_thread) noexcept;
};

}  // namespace weft::detail::rewind
