/*
 * Sampling events, open on a target, and their rings. Each CPU has one ring for samples and one for
 * the sideband (mappings, names, tasks), so that a flood of samples cannot push the latter out.
 */
#pragma once

#include "base/notes.h"
#include "capture/ring.h"
#include "capture/sampling.h"
#include "event/event_list.h"

enum ring_kind { RING_SAMPLES, RING_SIDEBAND, RING_KINDS };

struct capture_options {
	const struct host *host;
	const struct event_list *events; /* if empty: cycles, or failing that the CPU clock */
	struct sampling sampling;
	pid_t pid; /* followed, with all it starts, from its next exec */
};

struct capture {
	const struct host *host;
	/* As they were opened. The sideband's ids count as the first event's. */
	struct event_set events;
	struct perf_event_attr sideband;
	VECTOR(struct ring) rings[RING_KINDS];
	VECTOR(int) descriptors[RING_KINDS];
	bool kernel_hidden;
};

/* Fallbacks are told in `notes`. Call capture_deinit also after a failure. */
MUST_CHECK struct error *capture_init(struct capture *capture,
				      const struct capture_options *options, struct notes *notes);
void capture_deinit(struct capture *capture);
void capture_disable(const struct capture *capture);
/* How many records the kernel has dropped, by its own count. 0 before Linux 6.0. */
uint64_t capture_lost(const struct capture *capture, enum ring_kind kind);
