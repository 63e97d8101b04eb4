/*
 * Function probes that follow a task's children. To inherit an event of the uprobe PMU, the kernel
 * reads its path again, from the memory of the task that forks, and so makes the fork fail. A probe
 * that is defined in tracefs has no such flaw, but outlives its descriptors. A guardian process
 * removes these, also when we are killed.
 */
#pragma once

#include "base/vector.h"
#include "host/host.h"

#define PROBE_SYSTEM_PREFIX "sonde_"

struct probe_lease {
	uint64_t config, path, offset; /* as the attr had them */
	uint64_t id;
};

/* All zeros holds none. */
struct probe_leases {
	VECTOR(struct probe_lease) leases;
	uint64_t token; /* in the names of the probes; 0 until the guardian runs */
	int channel;	/* to the guardian */
};

/* Turns an attr of probe_on_function into a tracepoint's. Leaves any other as it is. */
MUST_CHECK struct error *probe_make_inheritable(const struct host *host,
						struct probe_leases *leases,
						struct perf_event_attr *attr);
/* Returns once the probes are gone. Close their events first. */
void probe_leases_deinit(struct probe_leases *leases);
