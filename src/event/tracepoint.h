/* Tracepoints, by their names in tracefs. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "host/host.h"

struct tracepoint {
	const char *name; /* "sched:sched_switch" */
	uint64_t id;
};

typedef VECTOR(struct tracepoint) tracepoint_vector;

/*
 * Appends those whose system and name match two globs, sorted by name; perhaps none. Fails, naming
 * the cause and the fix, only if tracefs cannot be read.
 */
MUST_CHECK struct error *tracepoints_find(const struct host *host, const char *system,
					  const char *name, struct arena *names,
					  tracepoint_vector *found);
