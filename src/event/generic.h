/* The events that the kernel names the same on every machine. */
#pragma once

#include <linux/perf_event.h>

#include "base/arena.h"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

/* Counts from 0; NULL after the last. */
const struct generic_event *generic_event_at(size_t index);
const struct generic_event *generic_event_named(const char *name);
/* A name for an attr that came without one. NULL when memory runs out. */
const char *generic_name_of(const struct perf_event_attr *attr, struct arena *arena);
