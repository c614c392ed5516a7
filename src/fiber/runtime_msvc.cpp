// The exception state of Microsoft's runtime. All that is used here is exported by vcruntime140.dll.

#ifdef _MSC_VER

#include "fiber/exception_state.hpp"

#include "base/assert.hpp"

#include <weft/errors.hpp>

#include <windows.h>

#include <utility>

extern "C" {
void** __current_exception();
void** __current_exception_context();
int* __processing_throw();
void* _CreateFrameInfo(void* record, void* object);
void _FindAndUnlinkFrame(void* record);
void __DestructExceptionObject(void* exception, unsigned char may_not_throw);
}

namespace weft::detail {

WEFT_OPAQUE ExceptionState& exception_state() noexcept {
    auto& state = *reinterpret_cast<ExceptionState*>(__current_exception());
    // The layout is private to the runtime, which comes with the system and not with the game.
    [[maybe_unused]] static const bool checked = [&state] {
        const bool as_known = &state.context == __current_exception_context() &&
                              static_cast<void*>(&state.uncaught) == __processing_throw();
        if (!as_known)
            fatal(
                "this version of Microsoft's C++ runtime keeps its exceptions in a way that weft does not "
                "know.");
        return true;
    }();
    return state;
}

// The chain has no accessor. Linking a record gives its head, and unlinking that makes the record's `next`
// the head.
WEFT_NOINLINE void* exchange_catch_chain(void* chain) noexcept {
    struct {
        void* object;
        void* next;
    } record{};
    _CreateFrameInfo(&record, nullptr);
    void* const old = std::exchange(record.next, chain);
    _FindAndUnlinkFrame(&record);
    return old;
}

// A throw's arguments are a magic number, the object, its ThrowInfo, and the base of the module that the
// offsets in that are from. The way leads through the list of types that may catch it to the first, its own,
// and to that one's type_info.
const char* current_exception_type() noexcept {
    constexpr DWORD thrown_by_cpp = 0xE06D7363;
    const auto* thrown = static_cast<const EXCEPTION_RECORD*>(exception_state().caught);
    if (thrown == nullptr || thrown->ExceptionCode != thrown_by_cpp || thrown->ExceptionInformation[2] == 0)
        return "";
    const auto follow = [thrown](ULONG_PTR from, std::size_t field) {
        return thrown->ExceptionInformation[3] + reinterpret_cast<const DWORD*>(from)[field];
    };
    const ULONG_PTR type = follow(follow(follow(thrown->ExceptionInformation[2], 3), 1), 1);
    return reinterpret_cast<const char*>(type + 2 * sizeof(void*));
}

// Only the innermost exception can be destroyed, since the chain does not hold the others' types.
void leave_all_handlers() noexcept {
    if (void* innermost = std::exchange(exception_state().caught, nullptr))
        __DestructExceptionObject(innermost, 1);
    exchange_catch_chain(nullptr);
}

}  // namespace weft::detail

#endif
