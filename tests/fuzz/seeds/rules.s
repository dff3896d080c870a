# Call-frame rules that compilers seldom write, under names that need demangling.
	.text
	.type _ZN4shop4TillIiE4ringEi, @function
_ZN4shop4TillIiE4ringEi:
	.cfi_startproc
	.cfi_signal_frame
	# The CFA is breg7 16, deref; the return address is saved at breg7 8.
	.cfi_escape 0x0f, 3, 0x77, 16, 0x06, 0x10, 16, 2, 0x77, 8
	.fill 4, 1, 0x90
	.cfi_register %rbx, %rdx
	.cfi_val_offset %rbp, 16
	.cfi_undefined %r12
	.fill 4, 1, 0x90
	.cfi_endproc
	.size _ZN4shop4TillIiE4ringEi, 8

	.type _RNvCs1234_4shop4open, @function
_RNvCs1234_4shop4open:
	.cfi_startproc
	# A PLT's CFA: breg7 8, breg16 0, lit15, and, lit11, ge, lit3, shl, plus.
	.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
	.fill 4, 1, 0x90
	# rbx is const1u 9, dup, mul, lit2, swap, minus, plus_uconst 1.
	.cfi_escape 0x16, 3, 9, 0x08, 9, 0x12, 0x1e, 0x32, 0x16, 0x1c, 0x23, 1
	.fill 4, 1, 0x90
	# rbp is lit1, then lit2 with each of or, xor, eq, le and gt, then lit0, drop, nop.
	.cfi_escape 0x16, 6, 14, 0x31, 0x32, 0x21, 0x32, 0x27, 0x32, 0x29, 0x32, 0x2c, 0x32, 0x2b
	.cfi_escape 0x30, 0x13, 0x96
	nop
	.cfi_undefined %rip
	nop
	.cfi_endproc
	.size _RNvCs1234_4shop4open, 10
