#include "fiber/quick_stop/cleanup_run.hpp"

#include "fiber/quick_stop/frame_cache.hpp"

#ifdef WEFT_QUICK_STOP
#include <unwind.h>
#endif

#include <cstring>

namespace weft::detail {

#ifdef WEFT_QUICK_STOP

namespace {

// Describes its caller, as it is during this call.
WEFT_NAKED WEFT_NO_SANITIZE("address", "thread", "undefined") void capture(Frame* /*frame*/) {
    asm("movq %rbp, 0(%rdi); movq %rbx, 8(%rdi); movq %r12, 16(%rdi)\n\t"
        "movq %r13, 24(%rdi); movq %r14, 32(%rdi); movq %r15, 40(%rdi)\n\t"
        "leaq 8(%rsp), %rax; movq %rax, 48(%rdi)\n\t"
        "movq (%rsp), %rax; movq %rax, 56(%rdi)\n\t"
        "ret");
}

// A landing pad takes the exception in rax, and in rdx the number of the catch, which is 0 for none. The
// stack pointer comes last, since a signal may then overwrite `frame`. A profiler's walk must end here.
WEFT_NAKED WEFT_NO_SANITIZE("address", "thread", "undefined") void land(const Frame* /*frame*/,
                                                                        void* /*exception*/) noexcept {
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
    asm(".cfi_undefined %rip");
#endif
    asm("movq 0(%rdi), %rbp; movq 8(%rdi), %rbx; movq 16(%rdi), %r12\n\t"
        "movq 24(%rdi), %r13; movq 32(%rdi), %r14; movq 40(%rdi), %r15\n\t"
        "movq %rsi, %rax; xorl %edx, %edx\n\t"
        "movq 56(%rdi), %rcx; movq 48(%rdi), %rsp\n\t"
        "jmp *%rcx");
}

}  // namespace

void CleanupRun::go_on(Frame& frame) noexcept {
    if (!cache_->unwind(frame, end_)) return;
    if (frame.stack_pointer < end_) land(&frame, exception_);
    exception_state().uncaught = 0;
    finish_();
}

WEFT_OPAQUE void CleanupRun::begin(FrameCache& cache, std::uintptr_t end, void (*finish)() noexcept) {
    static_assert(sizeof(_Unwind_Exception) <= sizeof(exception_));
    // The runtime's unwinder calls it before each frame, beginning with the one that called _Unwind_Resume.
    const _Unwind_Stop_Fn at_frame = [](int /*version*/, _Unwind_Action /*actions*/, auto /*kind*/,
                                        _Unwind_Exception* /*exception*/, _Unwind_Context* context,
                                        void* run) {
        Frame frame{{}, _Unwind_GetCFA(context), _Unwind_GetIP(context)};
        for (std::size_t n = 0; n < preserved_registers.size(); ++n)
            frame.preserved[n] = _Unwind_GetGR(context, preserved_registers[n]);
        static_cast<CleanupRun*>(run)->go_on(frame);
        return _URC_NO_REASON;
    };
    std::memset(header_, 0, sizeof(header_));
    cache_ = &cache;
    end_ = end;
    finish_ = finish;
    exception_state().uncaught = 1;
    // Each landing pad ends in _Unwind_Resume. Both libgcc's and LLVM's take these two for a forced unwind's.
    auto* exception = new (exception_) _Unwind_Exception{};
    exception->private_1 = reinterpret_cast<std::uintptr_t>(at_frame);
    exception->private_2 = reinterpret_cast<std::uintptr_t>(this);
    Frame frame{};
    capture(&frame);
    go_on(frame);
    _Unwind_ForcedUnwind(exception, at_frame, this);
}

#else

void CleanupRun::begin(FrameCache& /*cache*/, std::uintptr_t /*end*/, void (* /*finish*/)() noexcept) {}

#endif

}  // namespace weft::detail
