// Touches each page from the thread's StackLimit down to the end of a new frame of rax bytes.
    .text
    .globl __chkstk
__chkstk:
    push %r10
    push %r11
    lea 24(%rsp), %r10
    sub %rax, %r10
    mov %gs:16, %r11
    jmp 2f
1:  sub $4096, %r11
    testb $0, (%r11)
2:  cmp %r11, %r10
    jb 1b
    pop %r11
    pop %r10
    ret

// No virtual function of a type_info is ever called.
    .section .rdata, "dr"
    .p2align 3
    .globl "??_7type_info@@6B@"
"??_7type_info@@6B@":
    .quad 0
