#pragma once

// All that passes between a simulation's library and its host. Each has a heap and a C++ runtime of its own,
// so no exception crosses, and nothing that owns memory.

#include <weft/detail/function_ref.hpp>
#include <weft/version.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <typeinfo>

namespace weft::detail::rewind {

struct TypeMark {
    const char* name;  // mangled, or empty without RTTI
    std::size_t size;
    std::size_t alignment;
};
struct Types {
    TypeMark input, effect, view;
};

template <class T>
TypeMark mark_of() noexcept {
    static_assert(
        std::is_trivially_copyable_v<T>,
        "weft: a simulation's Input, Effect and View must be trivially copyable, since each side has "
        "a heap of its own. Use std::array in place of a string or a vector.");
#ifdef __cpp_rtti
    return {typeid(T).name(), sizeof(T), alignof(T)};
#else
    return {"", sizeof(T), alignof(T)};
#endif
}

// `bytes` need not be aligned.
template <class T>
T load(const void* bytes) noexcept {
    std::array<std::byte, sizeof(T)> copy;
    std::memcpy(copy.data(), bytes, sizeof(T));
    return std::bit_cast<T>(copy);
}

struct Range {
    std::byte* start;
    std::size_t size;
};

// The address space that a sealed library has taken. This list is not rewound, and outlives the library: it
// lies in the first of them.
struct Mappings {
    static constexpr std::size_t most = 4096;

    std::size_t count;
    std::array<Range, most> ranges;
    std::array<std::size_t, most> strides;  // from one stack to the next
};

// The type that the host is to throw.
enum class Outcome : std::uint8_t { Fine, Usage, Limit, Argument, Other };

using OnPlace = FunctionRef<void(const char* file, int line, const char* function)>;

struct Host {
    void* self;
    // These return false if the host has no memory.
    bool (*on_effect)(void* self, const void* effect) noexcept;
    bool (*on_error)(void* self, const std::array<const char*, 4>& name_message_owner_file,
                     int line) noexcept;
    // The dump, or the message of an outcome.
    void (*on_text)(void* self, const char* text) noexcept;
    void (*find_calls)(std::uintptr_t address, OnPlace on_place) noexcept;
};

struct Guest {
    int version;  // This stays first.
    Types types;
    const void* debug_layout;
    const Mappings* mappings;  // null unless it is sealed

    Outcome (*open)(const Host& host) noexcept;
    Outcome (*step)(const void* input, double dt) noexcept;
    Outcome (*view)(void* view) noexcept;
    Outcome (*dump)() noexcept;
    // The heap, and what is in use of each stack.
    void (*for_each_part)(FunctionRef<void(Range)> visit) noexcept;
    void (*close)(bool is_own_thread) noexcept;
};

}  // namespace weft::detail::rewind
