/* The kernel's generic cache events, whose names are made of a cache, an access and an outcome. */
#pragma once

#include "base/common.h"

struct cache_event {
	uint64_t config;
	char name[32];
	char description[80];
};

/* Each of these is false if there is no such event. */
bool cache_event_at(size_t index, struct cache_event *event);
bool cache_event_of(uint64_t config, struct cache_event *event);
bool cache_event_named(const char *name, struct cache_event *event);
