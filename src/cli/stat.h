/* What the two halves of the stat command share: its settings, and running what they say. */
#pragma once

#include "cli/control.h"
#include "cli/target_options.h"
#include "view/counts.h"

struct stat_settings {
	struct event_settings events;
	struct targets targets;
	struct control control;
	struct metric_set metrics;
	string_vector metric_texts;
	unsigned detail;
	bool without_events;
	enum aggregation aggregation;
	uint64_t repeats; /* 0 for until interrupted */
	bool compares;
	uint64_t interval_ms, interval_count, timeout_ms;
	struct count_format format;
	const char *path;
	bool appends;
	uint64_t log_fd;
};

/* Returns the exit status. */
int stat_execute(struct stat_settings *settings, char **arguments, struct arena *arena);
