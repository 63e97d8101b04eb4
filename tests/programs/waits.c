/* Threads that wait in known ways. Each prints what it measured of itself, as a line of JSON. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

static int there[2], back[2];

static NOINLINE void *compete(void *unused)
{
	double start = seconds(CLOCK_MONOTONIC), used = seconds(CLOCK_THREAD_CPUTIME_ID);

	burn(0.3);
	printf("{\"tid\": %d, \"wall\": %f, \"cpu\": %f}\n", gettid(),
	       seconds(CLOCK_MONOTONIC) - start, seconds(CLOCK_THREAD_CPUTIME_ID) - used);
	return unused;
}

static void share_one_cpu(void)
{
	pthread_t threads[2];
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, compete, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static NOINLINE void *answer(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		continue;
	return unused;
}

static NOINLINE int ping_pong(long rounds)
{
	double start = seconds(CLOCK_MONOTONIC);
	pthread_t other;
	char byte = 0;

	if (pipe(there) || pipe(back) || pthread_create(&other, NULL, answer, NULL))
		return 1;
	for (long i = 0; i < rounds; i++)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			return 1;
	close(there[1]);
	pthread_join(other, NULL);
	printf("{\"tid\": %d, \"wall\": %f}\n", gettid(), seconds(CLOCK_MONOTONIC) - start);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "ping-pong"))
		return ping_pong(strtol(argv[2], NULL, 10));
	share_one_cpu();
	return 0;
}
