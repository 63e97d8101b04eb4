/* A loop whose cost is known. */
#pragma once

/* Exactly two instructions for each turn. */
static inline void loop(unsigned long turns)
{
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}
