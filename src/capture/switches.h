/*
 * The events behind --off-cpu. Switch records and wakeups give the times, and have rings of their
 * own. The stacks come from a sampler, so losing one of those heavy samples loses no time.
 */
#pragma once

#include "base/notes.h"
#include "event/event_list.h"
#include "format/record.h"

/* These two exist only between the drain and the recorder. */
enum {
	/* In the misc of a switch record: the thread has been woken. */
	SWITCH_IS_WAKEUP = 1 << 12,
	/* Switches before the time in its body may be missing. */
	RECORD_SWITCH_GAP = 0x7fff,
};

struct switches {
	struct recorded_event *event; /* of the stacks and the switch records; NULL if not wanted */
	struct event stacks;
	struct perf_event_attr attr; /* that gives the switch records */
	bool has_stacks, has_wakeups;
	uint64_t wakeup_id;    /* of the tracepoint */
	uint16_t wakee_offset; /* in its raw data */
};

struct capture;

/* Adds to the capture's events, after all others. What is out of reach is told in `notes`. */
MUST_CHECK struct error *switches_choose(struct capture *capture, struct notes *notes);
struct perf_event_attr switches_wakeup_attr(const struct switches *switches);
/* Appends a wakeup's sample as a switch record, which says nothing of the waker. */
void switches_encode_wakeup(const struct switches *switches, const struct record *sample,
			    struct buffer *buffer);

static inline bool record_is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static inline bool record_is_wakeup(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH && record->misc & SWITCH_IS_WAKEUP;
}
