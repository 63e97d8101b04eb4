/* A workload without libraries, so that its recordings and archives are small. */
#include <sys/syscall.h>

void _start(void);

static inline __attribute__((always_inline)) void call_kernel(long number)
{
#if defined(__x86_64__)
	__asm__ volatile("syscall" : "+a"(number) : "D"(0) : "rcx", "r11", "memory");
#else
	__asm__ volatile("mov x8, %0; mov x0, 0; svc 0" : : "r"(number) : "x0", "x8", "memory");
#endif
}

static __attribute__((noinline)) void spin(void)
{
	for (volatile int turn = 0; turn < 300; turn++)
		if (!turn)
			call_kernel(SYS_getppid);
}

void _start(void)
{
	for (int turn = 0; turn < 30000; turn++)
		spin();
	call_kernel(SYS_exit);
}
