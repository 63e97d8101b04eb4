/* How many records of each type a recording has. Nothing is decoded or resolved. */
#pragma once

#include "pipeline/replay.h"

enum { COUNTED_TYPES = 128 };

struct event_counts {
	uint64_t samples, lost_samples;
};

/* All zeros is an empty one. */
struct record_counts {
	uint64_t total, unknown;
	uint64_t by_type[COUNTED_TYPES];
	VECTOR(struct event_counts) by_event;
};

void record_counts_deinit(struct record_counts *counts);
/* Uses up the replay. */
MUST_CHECK struct error *record_counts_read(struct record_counts *counts, struct replay *replay);
