/* Reads a program's log, and puts each line on the samples' clock. docs/logs.md has the rules. */
#pragma once

#include "timeline/stamp_search.h"
#include "timeline/timeline.h"

struct log_options {
	string_vector paths;
	struct stamp_format format;
	const char *zone; /* of times that name none; NULL for the local one */
};

struct log_line {
	const char *path;
	const char *text; /* lasts for the call */
	int64_t time;
	bool continues; /* it has no time of its own, and belongs to the line before */
};

typedef struct error *log_visitor(void *context, const struct log_line *line);

/* Visits every line from the first with a time on. Fails if a log misses the recording. */
MUST_CHECK struct error *logs_read(const struct log_options *options,
				   const struct timeline *timeline, struct notes *notes,
				   log_visitor *visit, void *context);
