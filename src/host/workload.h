/* A program that we start and measure. It is held before its exec until the events are open. */
#pragma once

#include <sys/resource.h>

#include "base/error.h"

/* The statuses of a shell, and of env(1) and timeout(1). */
enum {
	STATUS_OWN_FAILURE = 125,
	STATUS_NOT_RUNNABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

struct workload {
	const char *program;
	pid_t pid;
	int channel; /* to the held child; -1 once it is released */
	bool ended;
	/* Once ended: */
	int status; /* as a shell would give it */
	int signal; /* what killed it, or 0 */
	struct rusage usage;
};

/*
 * Forks. The child gets this process's signal state, limits and descriptors as they are now, so
 * change those only afterwards.
 */
MUST_CHECK struct error *workload_prepare(struct workload *workload, char *const *arguments);
/* Lets it exec. If that fails it has ended, with status 126 or 127. */
MUST_CHECK struct error *workload_start(struct workload *workload);
/* Returns whether it has ended. */
bool workload_check(struct workload *workload, bool wait);
void workload_signal(const struct workload *workload, int signal);
/* Ends a workload that was never started. One that was is left running. */
void workload_deinit(struct workload *workload);

static inline uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}
