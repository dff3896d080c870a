# The call-frame rules that are read without libdw.
	.text
	.cfi_startproc
	nop
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	nop
	.cfi_def_cfa_register %rbp
	.cfi_remember_state
	# GNU_args_size 8; offset_extended and restore_extended of rbx; advance_loc1, 2 and 4 by one.
	.cfi_escape 0x2e, 8, 5, 3, 3, 6, 3, 2, 1, 3, 1, 0, 4, 1, 0, 0, 0
	nop
	.cfi_restore %rbp
	.cfi_def_cfa %rsp, 8
	nop
	.cfi_restore_state
	.fill 6, 1, 0x90
	.cfi_endproc

	.cfi_startproc
	.cfi_undefined %rip
	.fill 2, 1, 0x90
	.cfi_endproc

	.cfi_startproc
	# A PLT's CFA: breg7 8, breg16 0, lit15, and, lit11, ge, lit3, shl, plus.
	.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
	.fill 2, 1, 0x90
	.cfi_endproc
