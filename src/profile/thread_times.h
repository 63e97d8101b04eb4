/* How each thread of a recording spent its time. */
#pragma once

#include "profile/filter.h"

enum { LONGEST_DELAYS = 10 };

/* A stretch in which a thread could have run, and did not. */
struct delay {
	uint64_t start, ns;
	const struct thread_time *thread;
};

struct thread_time {
	uint32_t pid, tid;
	const char *command;
	uint64_t ns[STATE_COUNT];
	uint64_t switches;
	struct delay longest;
};

struct thread_times {
	struct replay *replay;
	const struct time_filter *time;
	struct filter others;		      /* borrows the rest of the filter */
	VECTOR(struct thread_time *) threads; /* those that ran or wanted to most are first */
	struct delay delays[LONGEST_DELAYS];  /* longest first; the unused have no thread */
	bool knows_running, knows_wakeups;
	struct map by_life;
	struct arena arena;
};

/* Reads the replay to its end, and borrows it. Call thread_times_deinit also after a failure. */
MUST_CHECK struct error *thread_times_init(struct thread_times *times, struct replay *replay,
					   const struct filter *filter);
void thread_times_deinit(struct thread_times *times);
