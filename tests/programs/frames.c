/* Stack frames that are hard to unwind. Usage: frames MODE [DEPTH] */
#include "burn.h"
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { THREADS = 3 };

static volatile size_t unknown_size = 1000;
static volatile sig_atomic_t interrupted;

static NOINLINE void hot(void)
{
	burn(0.15);
}

/* A few words a frame. Using the sink after a call keeps it from becoming a jump. */
static NOINLINE void small(long depth)
{
	if (depth > 1)
		small(depth - 1);
	else
		hot();
	sink++;
}

static NOINLINE void large(void)
{
	volatile char frame[60000];

	/* The kernel stops copying a stack at the first page that was never touched. */
	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = 1;
	hot();
	sink += (unsigned long)frame[0];
}

static NOINLINE void with_alloca(void)
{
	volatile char *block = alloca(unknown_size);

	block[0] = 1;
	hot();
	sink += (unsigned long)block[0];
}

/* With both at once, gcc describes the frame by a DWARF expression. */
static NOINLINE void over_aligned(void)
{
	_Alignas(256) volatile char aligned[256];
	volatile char *block = alloca(unknown_size);

	aligned[0] = block[0] = 1;
	with_alloca();
	sink += (unsigned long)(aligned[0] + block[0]);
}

static NOINLINE void ask_time(void)
{
	double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.15;

	while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
		for (int i = 0; i < 10000; i++)
			seconds(CLOCK_MONOTONIC_COARSE);
}

static NOINLINE _Noreturn void never_returns(void)
{
	hot();
	_exit(0);
}

/* The return address of its call lies past its last byte. */
static NOINLINE void ends_in_call(void)
{
	sink++;
	never_returns();
}

static NOINLINE void *worker(void *unused)
{
	hot();
	sink++;
	return unused;
}

static void run_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, worker, NULL))
			abort();
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static NOINLINE void on_timer(int signal_number)
{
	hot();
	interrupted = signal_number;
}

/* The signal arrives between two arbitrary instructions, not at a call. */
static NOINLINE void spin_until_interrupted(void)
{
	struct itimerval soon = { .it_value.tv_usec = 20000 };

	signal(SIGVTALRM, on_timer);
	setitimer(ITIMER_VIRTUAL, &soon, NULL);
	while (!interrupted)
		sink++;
}

/* Most of this frame's pages are never touched. */
static NOINLINE void sparse(void)
{
	volatile char buffer[40000];

	buffer[0] = 1;
	for (int i = 0; i < 4; i++)
		hot();
	sink += (unsigned long)buffer[0];
}

static NOINLINE void coroutine(void)
{
	hot();
	sink++;
}

static void run_coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t caller, callee;

	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	callee.uc_link = &caller;
	makecontext(&callee, coroutine, 0);
	swapcontext(&caller, &callee);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "small") && argc > 2)
		small(strtol(argv[2], NULL, 10));
	else if (!strcmp(mode, "large"))
		large();
	else if (!strcmp(mode, "aligned"))
		over_aligned();
	else if (!strcmp(mode, "sparse"))
		sparse();
	else if (!strcmp(mode, "coroutine"))
		run_coroutine();
	else if (!strcmp(mode, "vdso"))
		ask_time();
	else if (!strcmp(mode, "noreturn"))
		ends_in_call();
	else if (!strcmp(mode, "threads"))
		run_threads();
	else if (!strcmp(mode, "timer"))
		spin_until_interrupted();
	else
		return 2;
	return 0;
}
