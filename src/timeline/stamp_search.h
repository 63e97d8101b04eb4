/* Finds the time of a line of a log. */
#pragma once

#include "timeline/stamp.h"

/* All zeros finds any known form. */
struct stamp_format {
	enum date_order order;
	const char *pattern; /* for stamp_read_pattern, or NULL */
	const char *key;     /* of the field that holds the time, or NULL */
};

/* The value of --log-format, which it borrows. */
MUST_CHECK struct error *stamp_format_parse(struct stamp_format *format, const char *text);
bool stamp_search(const char *line, const struct stamp_format *format, struct stamp *stamp);
