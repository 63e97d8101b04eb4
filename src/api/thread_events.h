/* A list's events, open and counting on the calling thread. */
#pragma once

#include "capture/user_read.h"
#include "event/event_list.h"
#include "sonde/sonde.h"

struct thread_event {
	int fd;				   /* -1 if it could not be opened */
	struct perf_event_mmap_page *page; /* for user-space reads, or NULL */
	bool user_only;
	/* Without a descriptor, why not: */
	enum sonde_count_status status;
	struct error *reason;

	struct counter_state at_start, at_stop, total;
};

/* `opened` has one item for each event, each all zeros but for a descriptor of -1. */
MUST_CHECK struct error *thread_events_open(const struct event_list *list,
					    struct thread_event *opened);
void thread_event_close(const struct host *host, struct thread_event *opened);
