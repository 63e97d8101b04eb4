/*
 * Starts threads without a pause until a line comes on stdin, so that some are born during any
 * attach. Then each writes `visits` once. Prints "ready" first, and at the end their number.
 */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { EARLY_THREADS = 150, MOST_THREADS = 2000, STACK_SIZE = 1 << 17 };

volatile long visits;
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static pthread_t threads[MOST_THREADS];

static void *visit(void *unused)
{
	pthread_rwlock_rdlock(&gate);
	visits = 1;
	return unused;
}

int main(int argc, char **argv)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	int early = argc > 1 && argv[1] ? MOST_THREADS : EARLY_THREADS, count = 0;
	pthread_attr_t attr;

	setvbuf(stdout, NULL, _IOLBF, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	pthread_rwlock_wrlock(&gate);
	while (count < early || !poll(&input, 1, count < MOST_THREADS ? 0 : -1)) {
		if (pthread_create(&threads[count++], &attr, visit, NULL))
			return 1;
		if (count == early)
			puts("ready");
		if (count > early)
			usleep(500);
	}
	pthread_rwlock_unlock(&gate);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%d\n", count);
	return 0;
}
