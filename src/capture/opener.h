/* Finds the form of an event that this kernel opens for this user, and explains when there is none.
 */
#pragma once

#include "event/event_list.h"
#include "host/host.h"

struct open_target {
	int pid, cpu;
};

/*
 * Opens `attr`, which is the event's with more set. What an older kernel rejects is removed from
 * it, and so is kernel mode if that is forbidden and was not asked for by name. Returns the
 * descriptor, or -1 with errno set.
 */
int opener_negotiate(const struct host *host, const struct event *event, struct open_target target,
		     struct perf_event_attr *attr);
/* Whether an errno value means that the machine has no such event. */
bool opener_is_unsupported(int number);
RETURNS_ERROR struct error *opener_explain(const struct host *host, const struct event *event,
					   const struct perf_event_attr *attr, int number);
