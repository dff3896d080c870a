# Two functions and Go 1.18's table of them. The smallest real Go program is too large to fuzz.
	.text
text:	.fill 64, 1, 0x90

	.section .gopclntab, "a"
table:	.long 0xfffffff0
	.byte 0, 0, 1, 8
	.quad 2, 0, text, names - table, 0, 0, sizes - table, list - table
names:	.asciz "main.main"
second:	.asciz "runtime.goexit"
sizes:	.byte 0, 2, 4, 48, 28, 0
list:	.long 0, one - list, 32, two - list, 64, 0
one:	.long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0
two:	.long 32, second - names, 0, 0, 1, 0, 0, 0, 0, 0x100, 0
