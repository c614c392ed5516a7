#pragma once

#include <cstdint>
#include <cstring>

namespace weft::detail {

// Reads the numbers that unwind tables are made of. After anything that it does not know, `failed` is set.
struct TableReader {
    static constexpr std::uint8_t omitted = 0xff;

    template <class T = std::uint8_t>
    T fixed() noexcept {
        T value;
        std::memcpy(&value, at, sizeof(T));
        at += sizeof(T);
        return value;
    }

    // LEB128: seven bits to a byte, lowest first.
    std::int64_t variable(bool is_signed = false) noexcept {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 56;) {
            const std::uint8_t byte = fixed();
            value |= std::uint64_t{byte & 0x7fU} << shift;
            shift += 7;
            if ((byte & 0x80U) != 0) continue;
            if (is_signed && (byte & 0x40U) != 0) value |= ~std::uint64_t{0} << shift;
            return static_cast<std::int64_t>(value);
        }
        return fail();
    }

    // The low four bits of a DW_EH_PE encoding give the format.
    std::int64_t number(std::uint8_t encoding) noexcept {
        switch (encoding & 0x0fU) {
            case 0x0:
            case 0x4:
            case 0xc: return fixed<std::int64_t>();
            case 0x1: return variable();
            case 0x3: return fixed<std::uint32_t>();
            case 0x9: return variable(true);
            case 0xb: return fixed<std::int32_t>();
            default: return fail();
        }
    }

    // The other bits say whether it is relative to its own place, and whether it points at the real pointer.
    std::uintptr_t pointer(std::uint8_t encoding) noexcept {
        const auto place = reinterpret_cast<std::uintptr_t>(at);
        auto value = static_cast<std::uintptr_t>(number(encoding));
        if ((encoding & 0x60U) != 0) fail();
        if (value == 0 || failed) return 0;
        if ((encoding & 0x10U) != 0) value += place;
        return (encoding & 0x80U) != 0 ? *reinterpret_cast<const std::uintptr_t*>(value) : value;
    }

    std::int64_t fail() noexcept {
        failed = true;
        return 0;
    }

    const std::uint8_t* at;
    bool failed = false;
};

}  // namespace weft::detail
