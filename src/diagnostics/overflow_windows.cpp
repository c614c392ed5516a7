// Catches a stack overflow in a vectored exception handler. It runs on the overflowing stack, in the room
// that memory_windows.cpp leaves for that.

#include "base/outside.hpp"

#include <weft/diagnostics.hpp>

#include <windows.h>

#include <intrin.h>

namespace weft {
namespace {

LONG CALLBACK on_exception(EXCEPTION_POINTERS* exception) {
    const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
    const auto print = [](std::string_view text) {
        DWORD written = 0;
        WriteFile(GetStdHandle(STD_ERROR_HANDLE), text.data(), static_cast<DWORD>(text.size()), &written,
                  nullptr);
    };
    if (record.ExceptionCode == EXCEPTION_STACK_OVERFLOW) {
        detail::report_overflow(reinterpret_cast<std::uintptr_t>(WEFT_FRAME_ADDRESS()), true, print);
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

struct Handler : detail::Pinned {
    ~Handler() {  // This code may be in a plug-in that is being unloaded.
        if (handle != nullptr) RemoveVectoredExceptionHandler(handle);
    }

    void* handle = AddVectoredExceptionHandler(1, on_exception);
};

}  // namespace

bool install_overflow_handler() noexcept {
    static const Handler handler;
    return handler.handle != nullptr;
}

}  // namespace weft
