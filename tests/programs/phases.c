/*
 * Three phases of 0.3 s, logged with both clocks: two on the CPU, one asleep. With "faults", it
 * instead takes page faults, each between two lines of the log.
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum { FAULTS = 50 };

static NOINLINE void parse(void)
{
	burn(0.3);
}

static NOINLINE void render(void)
{
	burn(0.3001); /* differs, or the compiler merges the two */
}

static NOINLINE void wait_for_disk(void)
{
	usleep(300000);
	sink++;
}

static NOINLINE void touch(volatile char *page)
{
	*page = 1;
}

struct moment {
	struct timespec wall, monotonic;
};

static struct moment now(void)
{
	struct moment moment;

	clock_gettime(CLOCK_REALTIME, &moment.wall);
	clock_gettime(CLOCK_MONOTONIC, &moment.monotonic);
	return moment;
}

static void note(struct moment moment, const char *text)
{
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%S", gmtime(&moment.wall.tv_sec));
	printf("%s.%09ldZ mono=%ld.%09ld %s\n", stamp, moment.wall.tv_nsec, moment.monotonic.tv_sec,
	       moment.monotonic.tv_nsec, text);
	fflush(stdout);
}

static int take_faults(void)
{
	for (int i = 0; i < FAULTS; i++) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		struct moment before = now();

		touch(page);
		struct moment after = now();

		note(before, "before");
		note(after, "after");
		usleep(5000);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "faults"))
		return take_faults();
	note(now(), "parse begins");
	parse();
	note(now(), "wait begins");
	wait_for_disk();
	note(now(), "render begins");
	render();
	note(now(), "done");
	return 0;
}
