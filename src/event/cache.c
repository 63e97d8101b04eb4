#include "event/cache.h"

#include <stdio.h>
#include <string.h>

enum { SPELLINGS = 5, READS = 1, WRITES = 2, PREFETCHES = 4, ALL = 7 };

struct part {
	const char *spellings[SPELLINGS]; /* the first is the one that is shown */
	const char *meaning;
	unsigned accesses; /* that a cache has */
};

/* All three are in the kernel's order. */
static const struct part caches[] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, "the first-level data cache", ALL },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" },
	  "the first-level instruction cache",
	  READS | PREFETCHES },
	{ { "LLC", "L2" }, "the last-level cache", ALL },
	{ { "dTLB", "d-tlb", "Data-TLB" }, "the data TLB", ALL },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, "the instruction TLB", READS },
	{ { "branch", "bpu", "btb", "bpc" }, "the branch predictor", READS },
	{ { "node" }, "this NUMA node's memory", ALL },
};
static const struct part accesses[] = {
	{ { "loads", "load", "read" }, "Reads", 0 },
	{ { "stores", "store", "write" }, "Writes", 0 },
	{ { "prefetches", "prefetch", "speculative-read", "speculative-load" }, "Prefetches", 0 },
};
static const struct part outcomes[] = {
	{ { "refs", "Reference", "ops", "access" }, "went to", 0 },
	{ { "misses", "miss" }, "missed", 0 },
};

bool cache_event_of(uint64_t config, struct cache_event *event)
{
	uint64_t cache = config & 0xff, access = config >> 8 & 0xff, missed = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || access >= ARRAY_SIZE(accesses) ||
	    missed >= ARRAY_SIZE(outcomes) || !(caches[cache].accesses & BIT(access)))
		return false;
	event->config = config;
	snprintf(event->name, sizeof(event->name), "%s-%s%s", caches[cache].spellings[0],
		 accesses[access].spellings[missed], missed ? "-misses" : "");
	snprintf(event->description, sizeof(event->description), "%s that %s %s",
		 accesses[access].meaning, outcomes[missed].meaning, caches[cache].meaning);
	return true;
}

bool cache_event_at(size_t index, struct cache_event *event)
{
	for (uint64_t cache = 0; cache < ARRAY_SIZE(caches); cache++)
		for (uint64_t kind = 0; kind < ARRAY_SIZE(accesses) * 2; kind++)
			if (cache_event_of(cache | kind / 2 << 8 | kind % 2 << 16, event) &&
			    !index--)
				return true;
	return false;
}

/* Moves past one of the parts, and past the dash before the next. */
static bool take(const char **text, const struct part *parts, size_t count, uint64_t *index)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < SPELLINGS && parts[i].spellings[j]; j++) {
			size_t length = strlen(parts[i].spellings[j]);

			if (strncasecmp(*text, parts[i].spellings[j], length))
				continue;
			const char *end = *text + length;

			if (*end && (*end != '-' || !end[1]))
				continue;
			*text = *end ? end + 1 : end;
			*index = i;
			return true;
		}
	}
	return false;
}

bool cache_event_named(const char *name, struct cache_event *event)
{
	uint64_t cache, access = 0, missed = 0;

	if (!take(&name, caches, ARRAY_SIZE(caches), &cache))
		return false;
	/* Either may be left out, and they come in either order. */
	bool has_access = take(&name, accesses, ARRAY_SIZE(accesses), &access);

	take(&name, outcomes, ARRAY_SIZE(outcomes), &missed);
	if (!has_access)
		take(&name, accesses, ARRAY_SIZE(accesses), &access);
	return !*name && cache_event_of(cache | access << 8 | missed << 16, event);
}
