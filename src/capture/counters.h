/* Events that count and do not sample. One that cannot be opened gets a state, not an error. */
#pragma once

#include "base/notes.h"
#include "capture/opener.h"

enum count_state {
	COUNT_ABSENT, /* it does not apply there */
	COUNT_DONE,
	COUNT_NOT_COUNTED, /* it never got its turn on a counter, or its target never ran */
	COUNT_NOT_SUPPORTED,
	COUNT_NOT_PERMITTED,
};

struct raw_count {
	uint64_t value;
	uint64_t enabled_ns, running_ns;
};

struct counter {
	int fd;
	uint32_t event;
	struct open_target place;
	bool leads;
	struct raw_count last; /* at the previous read */
};

struct counted_event {
	struct perf_event_attr attr;
	enum count_state state; /* COUNT_ABSENT until it is tried, COUNT_DONE if it opens */
	bool alone;		/* its weak group was broken up */
};

struct counters {
	const struct host *host;
	const struct event_list *list;
	struct notes *notes;
	VECTOR(struct counted_event) events; /* as in the list */
	VECTOR(struct counter) open;	     /* those of one place lie together */
};

struct counter_mode {
	bool inherits;	     /* counts the target's later threads and children too */
	bool starts_on_exec; /* else on counters_switch */
};

/* Opens nothing yet. Borrows its arguments. Call counters_deinit also after a failure. */
MUST_CHECK struct error *counters_init(struct counters *counters, const struct event_list *list,
				       struct counter_mode mode, struct notes *notes);
void counters_deinit(struct counters *counters);
/* Opens every event that can count there. A task that has gone is passed over. */
MUST_CHECK struct error *counters_open(struct counters *counters, struct open_target place);
/* Opens the events that count for a package or a box, on the CPUs that stand for those. */
MUST_CHECK struct error *counters_open_uncore(struct counters *counters);
/* With `all` false, leaves out those that the exec will start. */
void counters_switch(const struct counters *counters, bool on, bool all);
/* What it has counted since its previous read. */
struct raw_count counters_read(const struct counters *counters, struct counter *counter);
