/* Two functions with the table of Go 1.18. A real Go program is too large to mutate usefully. */
	.text
first:	.fill 32, 1, 0x90
second:	.fill 32, 1, 0x90
end:
	.section .gopclntab, "a"
table:	.long 0xfffffff0
	.byte 0, 0, 1, 8
	.quad 2, 0, first, names - table, 0, 0, steps - table, index - table
names:	.asciz "main.main", "runtime.goexit"
steps:	.byte 0, 2, 4, 48, 28, 0
	.balign 8
index:	.long 0, 1f - index, second - first, 2f - index, end - first, 0
1:	.long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0
2:	.long second - first, 10, 0, 0, 1, 0, 0, 0, 0, 0x100
	.section .note.GNU-stack, ""
