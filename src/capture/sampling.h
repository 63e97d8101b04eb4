/* How events are sampled: the attrs for it, and how much ring memory that takes. */
#pragma once

#include "format/recording.h"

enum {
	DEFAULT_FREQUENCY = 999, /* not 1,000, so as not to beat with timers */
	DEFAULT_DWARF_STACK_SIZE = 8192,
	/* A whole sample must stay under 64 KiB. */
	UNWIND_STACK_SIZE = 62 * KIB,
	MAX_STACK_SIZE = 65528,
};

struct sampling {
	uint64_t frequency; /* used if the period is 0 */
	uint64_t period;
	enum stack_mode stack_mode;
	uint32_t stack_size; /* bytes to copy; 0 for the mode's default */
	uint32_t max_depth;  /* of frame-pointer chains; 0 for the kernel's limit */
	bool data_addresses;
	size_t ring_size; /* for each CPU; 0 to choose one */
};

/* Adds sampling to an event's attr. Several events that share a ring need `identify`. */
void sampling_apply(const struct sampling *sampling, bool identify, struct perf_event_attr *attr);
/* An event that samples nothing and reports mappings, names and tasks, with ids like the others. */
struct perf_event_attr sampling_sideband_attr(const struct sampling *sampling, bool identify);
/* Sets what depends on the size of the ring. */
void sampling_fit_ring(const struct sampling *sampling, size_t ring_size,
		       struct perf_event_attr *attr);
/* The ring size to try first. */
size_t sampling_wanted_ring_size(const struct sampling *sampling, size_t events, size_t cpus);
