/*
 * Follows threads from switch to switch, and tells each span that one spent in one state. Time of
 * which the records say nothing is in no span.
 */
#pragma once

#include "format/wait_sample.h"

struct thread_span {
	uint32_t pid, tid, cpu;
	enum run_state state;
	uint64_t start, end;
	bool from_switch;    /* it began when the thread left a CPU */
	bool from_attach;    /* the thread was asleep before we came */
	struct buffer stack; /* what schedule_stack was given for that switch; may be empty */
};

enum { SCHEDULE_EXITS = 1024 };

/* All zeros but for `tell` and `listener` is the start. */
struct schedule {
	struct error *(*tell)(void *listener, const struct thread_span *span);
	void *listener;
	struct map threads;
	uint64_t latest;      /* the time of the latest record */
	uint64_t blind_until; /* records before this may be missing */
	uint64_t resumed;     /* no span starts before this */
	bool is_paused;
	uint64_t exit_count;
	uint32_t exited[SCHEDULE_EXITS];
};

void schedule_deinit(struct schedule *schedule);
/* Takes records in time order, and ignores the kinds that say nothing of a thread's state. */
MUST_CHECK struct error *schedule_feed(struct schedule *schedule, const struct record *record);
/* An empty buffer for the stack of the switch that the thread is about to make, or NULL. */
struct buffer *schedule_stack(struct schedule *schedule, struct sample_id id);
MUST_CHECK struct error *schedule_add_sleeper(struct schedule *schedule, struct sample_id id);
/* Ends all spans at `time`, and begins them anew. */
MUST_CHECK struct error *schedule_cut(struct schedule *schedule, uint64_t time);
MUST_CHECK struct error *schedule_pause(struct schedule *schedule, uint64_t time, bool paused);
/* Records up to `until` may be lost: ends all spans at the latest record, and forgets them. */
MUST_CHECK struct error *schedule_skip(struct schedule *schedule, uint64_t until);
