# Go 1.26's table, which has no text start, after some C code and in a section of another name. Only
# the runtime's module record leads to it.
	.text
in_c:	.fill 96, 1, 0x90
text:	.fill 64, 1, 0x90

	.section .data.rel.ro, "aw"
	.quad 0
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 2, 0, 0, names - table, 0, 0, sizes - table, list - table
names:	.asciz "main.main"
second:	.asciz "runtime.goexit"
sizes:	.byte 0, 2, 4, 48, 28, 0
list:	.long 0, one - list, 32, two - list, 64, 0
one:	.long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0
two:	.long 32, second - names, 0, 0, 1, 0, 0, 0, 0, 0, 1

	.section .go.module, "aw"
	.balign 8
	.quad table, names, 25, 25, sizes, 0, 0, sizes, 0, 0, sizes, 6, 6, list, 112, 112, list, 3, 3
	.quad 0, text, text + 64, text
