/*
 * Counts a known loop through the library, and prints JSON.
 * Usage: region EVENTS TURNS REGIONS
 */
#include <inttypes.h>
#include <sonde/sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loop.h"

static void check(struct sonde_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", sonde_error_message(error));
	exit(1);
}

/* The kernel's own tally. Asking for it adds one. */
static long read_calls(void)
{
	FILE *file = fopen("/proc/self/io", "re");
	char line[64];
	long calls = -1;

	while (file && calls < 0 && fgets(line, sizeof(line), file))
		if (!strncmp(line, "syscr:", 6))
			calls = strtol(line + 6, NULL, 10);
	if (calls < 0)
		exit(3);
	fclose(file);
	return calls;
}

int main(int argc, char **argv)
{
	struct sonde_counters *counters;
	struct sonde_count count;

	if (argc != 4)
		return 2;
	unsigned long turns = strtoul(argv[2], NULL, 10), regions = strtoul(argv[3], NULL, 10);

	check(sonde_counters_open(argv[1], &counters));
	long before = read_calls();

	for (unsigned long i = 0; i < regions; i++) {
		check(sonde_counters_start(counters));
		loop(turns);
		check(sonde_counters_stop(counters));
		loop(turns);
	}
	printf("{\"read_calls\": %ld, \"counts\": [", read_calls() - before - 1);
	for (size_t i = 0; i < sonde_counters_length(counters); i++) {
		check(sonde_counters_read(counters, i, &count, sizeof(count)));
		printf("%s{\"status\": %d, \"value\": %" PRIu64 ", \"share\": %f, \"direct\": %d}",
		       i ? ", " : "", count.status, count.value, count.running_share,
		       count.user_space_read);
	}
	puts("]}");
	sonde_counters_close(counters);
	return 0;
}
