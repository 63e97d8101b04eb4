/*
 * Calls work 137 times: 100 in main, 10 in each of three threads and 7 in a forked child. Each call
 * is one lseek, to its number in that task. Fails if a thread or the child cannot be started.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile short in_bss;
__thread volatile int per_thread;

__attribute__((noinline)) void work(long number)
{
	lseek(-1, number, SEEK_SET);
	per_thread++;
}

static void *repeat(void *count)
{
	for (long i = 0; i < (long)count; i++)
		work(i);
	return NULL;
}

/* With an argument, it then waits for its input to end. */
int main(int count, char **arguments)
{
	pthread_t thread;
	int status;

	repeat((void *)100);
	for (short i = 0; i < 3; i++) {
		if (pthread_create(&thread, NULL, repeat, (void *)10) || pthread_join(thread, NULL))
			return 1;
		in_bss = i;
	}
	pid_t child = fork();

	if (!child)
		_exit(repeat((void *)7) != NULL);
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		return 1;
	if (count > 1) {
		puts(arguments[1]);
		fflush(stdout);
		getchar();
	}
	return 0;
}
