/* The lines of logs that fall into a recording, in time order. All zeros is an empty excerpt. */
#pragma once

#include "timeline/log.h"

struct excerpt_line {
	int64_t time;
	size_t order; /* keeps lines of one time as they were written */
	const char *path, *text;
	bool continues;
};

struct log_excerpt {
	VECTOR(struct excerpt_line) lines;
	struct time_span window;
	struct arena texts;
};

/* Call log_excerpt_deinit also after a failure. */
MUST_CHECK struct error *log_excerpt_read(struct log_excerpt *excerpt,
					  const struct log_options *options,
					  const struct timeline *timeline, struct time_span wanted,
					  struct notes *notes);
void log_excerpt_deinit(struct log_excerpt *excerpt);
