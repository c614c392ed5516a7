// The formats are those of .eh_frame (DWARF's call frame information, as the Linux Standard Base amends it)
// and of .gcc_except_table.

#include "fiber/quick_stop/frame_rule.hpp"

#ifdef WEFT_QUICK_STOP

#include "base/libraries.hpp"
#include "fiber/quick_stop/table_reader.hpp"

#include <array>
#include <string_view>
#include <utility>

namespace weft::detail {

struct FunctionBases {
    void* text;
    void* data;
    void* function;
};

// Every unwinder exports this. Its own name would clash with that in some <unwind.h>.
const std::uint8_t* find_description(const void* address, FunctionBases* bases) asm("_Unwind_Find_FDE");

// No declaration of it has the type that each g++ gives it, which link-time optimisation compares.
static std::uintptr_t cxx_personality() noexcept {
    std::uintptr_t address = 0;
    asm("{movq __gxx_personality_v0@GOTPCREL(%%rip), %0|mov %0, qword ptr [rip + "
        "__gxx_personality_v0@GOTPCREL]}"
        : "=r"(address));
    return address;
}

namespace {

// DWARF's numbers for the registers.
constexpr std::int64_t frame_pointer = 6;
constexpr std::int64_t stack_pointer = 7;
constexpr std::int64_t return_column = 16;

// The rules in force at one instruction.
struct Row {
    std::int64_t base = -1;  // the register from which the frame's end is found
    std::int64_t size = 0;
    std::int64_t pushed_arguments = 0;
    std::array<std::int64_t, return_column + 1> saved{};  // in words below the end

    // Use -1 for any place but the stack.
    void save(std::int64_t which, std::int64_t words) noexcept {
        if (which <= return_column) saved[static_cast<std::size_t>(which)] = words;
        if (which == stack_pointer) base = -1;
    }
};

// Follows the instructions up to `end`, as far as they apply at `offset` bytes into the function.
void follow(TableReader& in, const std::uint8_t* end, std::int64_t offset, Row& row) noexcept {
    const Row first = row;
    const auto restore = [&](std::int64_t which) {
        if (which <= return_column) row.save(which, first.saved[static_cast<std::size_t>(which)]);
    };
    std::array<Row, 4> remembered;
    std::size_t depth = 0;
    while (in.at < end && offset >= 0 && !in.failed) {
        const std::uint8_t code = in.fixed();
        const std::int64_t low_bits = code & 0x3fU;
        switch (code >= 0x40 ? code & 0xc0U : code) {
            case 0x00: break;                                        // nop
            case 0x40: offset -= low_bits; break;                    // advance_loc
            case 0x02: offset -= in.fixed(); break;                  // advance_loc1
            case 0x03: offset -= in.fixed<std::uint16_t>(); break;   // advance_loc2
            case 0x04: offset -= in.fixed<std::uint32_t>(); break;   // advance_loc4
            case 0x80: row.save(low_bits, in.variable()); break;     // offset
            case 0xc0: restore(low_bits); break;                     // restore
            case 0x07: row.save(in.variable(), -1); break;           // undefined
            case 0x08: row.save(in.variable(), 0); break;            // same_value
            case 0x0c: row.base = in.variable(); [[fallthrough]];    // def_cfa
            case 0x0e: row.size = in.variable(); break;              // def_cfa_offset
            case 0x0d: row.base = in.variable(); break;              // def_cfa_register
            case 0x2e: row.pushed_arguments = in.variable(); break;  // GNU_args_size
            case 0x0a:                                               // remember_state
                if (depth == remembered.size()) return static_cast<void>(in.fail());
                remembered[depth++] = row;
                break;
            case 0x0b:  // restore_state, which g++ expects to leave the size of the arguments alone
                if (depth == 0) return static_cast<void>(in.fail());
                remembered[--depth].pushed_arguments = row.pushed_arguments;
                row = remembered[depth];
                break;
            default: in.fail();
        }
    }
}

// What the descriptions of several functions share: a CIE.
struct Common {
    std::uint8_t address_encoding = 0;
    std::uint8_t handlers_encoding = TableReader::omitted;
    std::uintptr_t personality = 0;
    Row row;
};

const std::uint8_t* end_of_entry(TableReader& in) noexcept {
    const auto length = in.fixed<std::uint32_t>();
    if (length == ~std::uint32_t{0}) in.fail();
    return in.failed ? in.at : in.at + length;
}

bool read_common(TableReader in, Common& common) noexcept {
    const std::uint8_t* end = end_of_entry(in);
    if (in.fixed<std::uint32_t>() != 0 || in.fixed() != 1) return false;  // its id and version
    const std::string_view parts(reinterpret_cast<const char*>(in.at));
    in.at += parts.size() + 1;
    // The units of code and of stack offsets.
    if (!parts.starts_with('z') || in.variable() != 1 || in.variable(true) != -8) return false;
    if (in.fixed() != return_column) return false;
    in.variable();
    for (const char part : parts.substr(1)) {
        switch (part) {
            case 'R': common.address_encoding = in.fixed(); break;
            case 'L': common.handlers_encoding = in.fixed(); break;
            case 'P': common.personality = in.pointer(in.fixed()); break;
            default: return false;  // such as a signal's frame
        }
    }
    follow(in, end, 0, common.row);
    return !in.failed;
}

// A call that the table does not list is in a noexcept function.
OnThrow look_up_call(TableReader in, std::uintptr_t function, std::int64_t offset,
                     std::uintptr_t& landing_pad) noexcept {
    const std::uint8_t pads_encoding = in.fixed();
    const std::uintptr_t pads = pads_encoding != TableReader::omitted ? in.pointer(pads_encoding) : function;
    if (in.fixed() != TableReader::omitted) in.variable();  // where the types that it catches are
    const std::uint8_t encoding = in.fixed();
    const std::int64_t size = in.variable();
    for (const std::uint8_t* end = in.at + size; in.at < end && !in.failed && encoding < 0x10;) {
        const std::int64_t start = in.number(encoding);
        const std::int64_t length = in.number(encoding);
        const std::int64_t pad = in.number(encoding);
        const std::int64_t first_catch = in.variable();
        if (offset < start || in.failed) break;
        if (offset >= start + length) continue;
        landing_pad = pads + static_cast<std::uintptr_t>(pad);
        return pad == 0 ? OnThrow::Passes : first_catch == 0 ? OnThrow::CleansUp : OnThrow::Unknown;
    }
    return OnThrow::Unknown;
}

}  // namespace

FrameRule read_frame_rule(std::uintptr_t return_address) noexcept {
    const auto* call = reinterpret_cast<const void*>(return_address - 1);
    const Library library = library_at(call);
    FunctionBases bases{};
    TableReader in{library != Library::Unknown ? find_description(call, &bases) : nullptr};
    if (in.at == nullptr) return {};

    const std::uint8_t* end = end_of_entry(in);
    const std::uint8_t* link = in.at;
    Common common;
    if (in.failed || !read_common({link - in.fixed<std::uint32_t>()}, common)) return {};
    const std::uintptr_t function = in.pointer(common.address_encoding);
    const auto offset = static_cast<std::int64_t>(return_address - 1 - function);
    in.number(common.address_encoding);  // the function's length
    const std::int64_t extra = in.variable();
    TableReader extras{in.at};
    const std::uintptr_t handlers =
        common.handlers_encoding != TableReader::omitted ? extras.pointer(common.handlers_encoding) : 0;
    in.at += extra;
    Row row = common.row;
    follow(in, end, offset, row);

    if (in.failed || extras.failed || (row.base != stack_pointer && row.base != frame_pointer)) return {};
    if (row.size <= 0 || row.size >= 1 << 30 || row.saved[return_column] != 1) return {};
    if (!std::in_range<std::uint16_t>(row.pushed_arguments)) return {};
    FrameRule rule{.size = static_cast<std::uint32_t>(row.size),
                   .pushed_arguments = static_cast<std::uint16_t>(row.pushed_arguments),
                   .from_frame_pointer = row.base == frame_pointer,
                   .may_be_unloaded = library == Library::Unloadable};
    for (std::size_t n = 0; n < preserved_registers.size(); ++n) {
        const std::int64_t words = row.saved[preserved_registers[n]];
        if (!std::in_range<std::uint8_t>(words)) return {};
        rule.saved[n] = static_cast<std::uint8_t>(words);
    }
    const bool is_cxx = common.personality == cxx_personality();
    rule.on_throw = common.personality == 0 || is_cxx ? OnThrow::Passes : OnThrow::Unknown;
    if (is_cxx && handlers != 0)
        rule.on_throw = look_up_call({reinterpret_cast<const std::uint8_t*>(handlers)}, function, offset,
                                     rule.landing_pad);
    return rule;
}

}  // namespace weft::detail

#endif
