#include "fiber/quick_stop/cleanup_run.hpp"

#include "fiber/exception_state.hpp"
#include "fiber/quick_stop/frame_rule.hpp"

#ifdef WEFT_QUICK_STOP
#include <unwind.h>
#endif

#include <cstring>
#include <new>

namespace weft::detail {

#ifdef WEFT_QUICK_STOP

void CleanupRun::begin(std::uintptr_t end, void (*finish)() noexcept) {
    static_assert(sizeof(_Unwind_Exception) <= sizeof(exception_));
    // It is called before each frame is unwound, and is told that frame's stack pointer.
    const _Unwind_Stop_Fn at_frame = [](int /*version*/, _Unwind_Action /*actions*/, auto /*kind*/,
                                        _Unwind_Exception* /*exception*/, _Unwind_Context* frame, void* run) {
        const CleanupRun& self = *static_cast<CleanupRun*>(run);
        if (_Unwind_GetCFA(frame) >= self.end_) {
            exception_state().uncaught = 0;
            self.finish_();
        }
        return _URC_NO_REASON;
    };
    std::memset(header_, 0, sizeof(header_));
    end_ = end;
    finish_ = finish;
    exception_state().uncaught = 1;
    _Unwind_ForcedUnwind(new (exception_) _Unwind_Exception{}, at_frame, this);
}

#else

void CleanupRun::begin(std::uintptr_t /*end*/, void (* /*finish*/)() noexcept) {}

#endif

}  // namespace weft::detail
