/* One line of named fields: as CSV, or as a JSON object spaced the way perf stat spaces it. */
#pragma once

#include "base/buffer.h"

struct record_line {
	struct buffer *text;
	const char *separator; /* NULL for JSON */
	size_t fields;
};

/* Text stays text: it is quoted where it must be, and a spreadsheet will not take it to compute. */
void record_line_text(struct record_line *line, const char *key, const char *value);
/* A number or a keyword, written as it is formatted. */
PRINTF_LIKE(3, 4)
void record_line_bare(struct record_line *line, const char *key, const char *format, ...);
/* An empty field in CSV, and null in JSON. */
void record_line_empty(struct record_line *line, const char *key);
void record_line_end(struct record_line *line);
