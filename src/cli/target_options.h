/* The options that say what to measure, and which events. */
#pragma once

#include "capture/targets.h"
#include "cli/command.h"
#include "event/event_list.h"

/* Their settings are a `struct targets`. */
extern const struct option target_options[];
/* Fails unless the targets go together and there is something to measure. */
MUST_CHECK struct error *target_options_check(const struct targets *targets, bool has_workload);

struct event_settings {
	struct event_list list;
	bool verbose;
};

extern const struct option event_options[];
/* Prints an attr on stderr, for -v. */
void event_options_show(const struct event *event, const struct perf_event_attr *attr);
