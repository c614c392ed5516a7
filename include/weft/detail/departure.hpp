#pragma once

// A wait has two halves, and the switch between them is made in the script's own frame:
//
//     depart(begin_wait(...));  finish_wait();
//
// The processor predicts a return from the calls that it saw last. After a switch those are another
// coroutine's, so each return from one of weft's functions would be mispredicted unless both waited at the
// same line.

#include <weft/detail/compiler.hpp>
#include <weft/errors.hpp>

// Other systems may forbid a first half to read code: see depart().
#if defined(__x86_64__) && defined(__linux__) && !defined(__ILP32__)
#define WEFT_DEPARTS 1
#endif

// The clobbers of a switch, but for rax and rdx.
#define WEFT_LOST_IN_A_CALL                                                                                \
    "rcx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", \
        "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory"

namespace weft::detail {

// The switch that a first half leaves to its caller. The low word is the target. The high word is
// Transfer::place, and its bit 0 is what depart() returns in the target. All 0 means no switch: the wait was
// over at once, or the first half has made it itself. It is a number, since g++ makes no tail call that
// returns a struct.
#ifdef WEFT_DEPARTS
__extension__ using Departure = unsigned __int128;
#else
using Departure = bool;
#endif

// Its argument must be a call of a first half. Returns true if the wait was a plain one and nothing unusual
// has happened, so that the second half may be left out.
//
// A switch loses every register that a call may change, and the assembly cannot name them all: a `target`
// attribute may give the function more than its file has. So a first half looks at the code that it will
// return to, and leaves the switch to it only if that is the first instruction here. Nothing can then be in
// such a register, or in the red zone.
WEFT_ALWAYS_INLINE bool depart([[maybe_unused]] Departure to) noexcept {
    bool is_over = false;
#ifdef WEFT_DEPARTS
    auto target = static_cast<std::uint64_t>(to);
    auto place = static_cast<std::uint64_t>(to >> 64);
    asm volatile(
        "{leaq 1f(%%rip), %%rcx|lea rcx, [rip + 1f]}\n\t"
        "{testq %%rax, %%rax|test rax, rax}\n\t"
        "jz 2f\n\t"
        "{jmp *weft_push_and_jump@GOTPCREL(%%rip)|jmp qword ptr [rip + weft_push_and_jump@GOTPCREL]}\n"
        "1:\t{btrq $0, %%rdx|btr rdx, 0}\n\t"
        "{movq %%rax, (%%rdx)|mov [rdx], rax}\n"
        "2:"
        : "+a"(target), "+d"(place), "=@ccc"(is_over)
        :
        : WEFT_LOST_IN_A_CALL);
#endif
    return is_over;
}

// The second half of any wait. These throw the wait's own error, and the first its stop too.
WaitEnd finish_wait();
WaitEnd finish_wait_unless_stopped();

}  // namespace weft::detail
