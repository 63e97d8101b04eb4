/* The events that the kernel names the same on every machine. */
#pragma once

#include "event/event_list.h"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	enum tool_event tool;
	uint32_t type;
	uint64_t config;
	const char *description;
};

/* Counts from 0; NULL after the last. */
const struct generic_event *generic_event_at(size_t index);
const struct generic_event *generic_event_named(const char *name);
/* A name for an attr that came without one. NULL when memory runs out. */
const char *generic_name_of(const struct perf_event_attr *attr, struct arena *arena);
/* Whether the name is a raw code such as r1a8. */
bool generic_raw_code(const char *name, uint64_t *code);
