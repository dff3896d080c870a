# The functions of tests/unit/perf/skid_test.c, whose samples are 16 bytes into each.
    .macro function name, offset
    .org \offset, 0x90
    .globl \name
    .type \name, @function
    .size \name, 0x100
\name:
    .cfi_startproc
    .endm

    function main, 0
    .org 0x0b, 0x90
    call .Lwork
    call leaf@PLT
    .org 0xff, 0x90
    .cfi_endproc

    function work, 0x100
.Lwork:
    .org 0x110, 0x90
    push %rbp
    .cfi_def_cfa_offset 16
    .org 0x113, 0x90
    call .Lother
    call *%rax
    .org 0x1ff, 0x90
    .cfi_endproc

    function leaf, 0x200
.Lleaf:
    .org 0x210, 0x90
    call .Lwork
    ret
    .org 0x2ff, 0x90
    .cfi_endproc

    # Its symbol ends before a signal trampoline.
    function other, 0x300
    .size other, 0x10
.Lother:
    jmp .Lleaf
    .org 0x30f, 0x90
    ret
    .cfi_endproc
    mov $15, %eax
    syscall
