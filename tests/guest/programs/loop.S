/* A whole program of 2 * TURNS + 4 instructions. */
	.globl	_start
	.type	_start, %function
_start:
	.cfi_startproc
	.cfi_undefined x30
	ldr	x1, =TURNS
1:	subs	x1, x1, #1
	b.ne	1b
	mov	x0, #0
	mov	x8, #93 /* exit */
	svc	#0
	.cfi_endproc
	.size	_start, . - _start
