/*
 * Records in time order, from a producer that yields them as the rings held them: in rounds, each
 * closed by FINISHED_ROUND. Whatever is no later than the latest record of the round before last
 * has arrived, and can be handed out.
 */
#pragma once

#include "format/record.h"

enum pull {
	PULL_RECORD,
	PULL_WAIT, /* a live producer has nothing for now */
	PULL_END,
};

struct producer {
	void *self;
	/* The record is identified, and lies in a chunk that lasts until the next call. */
	struct error *(*pull)(void *self, struct record *record, enum pull *outcome);
};

typedef VECTOR(struct record) record_vector;

/* All zeros but for the producer is a new source. */
struct source {
	struct producer producer;
	record_vector queue; /* before `next`: handed out; before `ready`: sorted and safe */
	record_vector spare; /* for merging */
	size_t next, ready;
	size_t chunks_held; /* to bound memory if rounds are missing */
	struct chunk *lent; /* holds the record that the caller has */
	uint64_t latest_time, safe_time;
	uint64_t given_time; /* the latest that was handed out */
	uint64_t late;	     /* records that came after a later one had been handed out */
	bool keeps_order;    /* set it if only some kinds of record have a time */
	bool ended;
};

/* Call it before the producer goes away. */
void source_deinit(struct source *source);
/* The record lasts until the next call. */
MUST_CHECK struct error *source_next(struct source *source, const struct record **record,
				     enum pull *outcome);
