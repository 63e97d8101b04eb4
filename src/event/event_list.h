/* Events as the user named them, and the attrs that mean them. All zeros is an empty list. */
#pragma once

#include <linux/perf_event.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct event {
	const char *name;
	struct perf_event_attr attr; /* what to count; how to sample it is added on opening */
	bool levels_chosen;	     /* by u, k or h, so they must not be narrowed */
};

struct event_list {
	VECTOR(struct event) events;
	struct arena names;
};

void event_list_deinit(struct event_list *list);
/* Appends the events of a text such as "cycles:u,page-faults". */
MUST_CHECK struct error *event_list_parse(struct event_list *list, const char *text);
